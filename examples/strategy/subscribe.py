"""Prints the strategy feed as JSON Lines, and resumes after a broken connection.

Needs grpcio and grpcio-tools. usage: [ONCELOG_TOKEN=...] python subscribe.py HOST:PORT [PATTERN...]
"""

import json
import os
import sys
import time
from pathlib import Path

import grpc
from google.protobuf.json_format import MessageToDict

sys.path.append(str(Path(__file__).resolve().parents[2] / "proto"))
messages, services = grpc.protos_and_services("oncelog/v1/strategy.proto")


def main(address: str, *patterns: str) -> None:
    stub = services.StrategyStub(grpc.insecure_channel(address))
    metadata = [("authorization", f"Bearer {token}")] if (token := os.environ.get("ONCELOG_TOKEN")) else []
    request = messages.SubscribeRequest(events=patterns)
    while True:
        try:
            for response in stub.Subscribe(request, metadata=metadata, wait_for_ready=True):
                if not request.cursor:
                    print("subscribed", file=sys.stderr)
                for gap in response.gaps:
                    print(f"missed {gap.missed if gap.HasField('missed') else 'some'} events", file=sys.stderr)
                for event in response.events:
                    print(json.dumps(MessageToDict(event)), flush=True)
                request.cursor = response.cursor
        except grpc.RpcError as error:
            if error.code() not in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
                sys.exit(error.details())
        time.sleep(0.1)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
