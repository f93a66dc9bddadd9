"""Asks an install's aggregates."""

import json
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any
from urllib.parse import urlencode

from harness.client import Reply, request
from harness.node import Node

type Row = dict[str, Any]


def ask(node: Node, name: str, parameters: dict[str, Any] | None = None, **headers: str) -> Reply:
    return request(node.admin, f"/v1/aggregates/{name}?{urlencode(parameters or {})}", headers=headers)


def rows_of(node: Node, name: str, parameters: dict[str, Any] | None = None) -> list[Row]:
    """Of every page. Numbers keep their digits."""
    rows: list[Row] = []
    page = dict(parameters or {})
    while True:
        reply = ask(node, name, page)
        assert reply.status == 200, reply.text
        answer = json.loads(reply.body, parse_float=Decimal)
        rows += answer["rows"]
        if "next" not in answer:
            return rows
        page["after"] = answer["next"]


def settle(node: Node, name: str, timeout: float = 120) -> None:
    """Waits until `node` has counted every event that was accepted."""
    now = datetime.now(UTC)

    def has_counted() -> bool:
        watermark = ask(node, name, {"limit": 1}).headers["Oncelog-Watermark"]
        return watermark is not None and datetime.fromisoformat(watermark) >= now

    node.wait_until(has_counted, f"the watermark of {name}", timeout)


def settled_rows(node: Node, name: str) -> list[Row]:
    settle(node, name)
    return rows_of(node, name)
