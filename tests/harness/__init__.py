"""Runs oncelog as a user would, for the end-to-end tests and the benchmark. See docs/development.md."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ONCELOG = Path(os.environ.get("ONCELOG_TEST_BINARY", ROOT / "build/bin/oncelog"))
WRITE_KEY = "wk_test_123"
