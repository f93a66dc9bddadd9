"""usage: python -m harness.with_broker COMMAND...   Runs it with a fresh broker's address in ONCELOG_TEST_KAFKA."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.kafka import ADDRESS_VARIABLE, Broker

if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="oncelog-kafka-") as folder, Broker(Path(folder)) as broker:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {ADDRESS_VARIABLE: broker.cluster.address}))
