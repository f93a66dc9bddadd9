"""A strategy process, and real gRPC clients and servers on either side of it."""

import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

import grpc

from harness import ROOT
from harness.events import Event
from harness.install import Install
from harness.node import Node, Settings, merged
from harness.ports import free_address
from harness.waiting import wait_until

sys.path.append(str(ROOT / "proto"))
messages: Any
services: Any
messages, services = grpc.protos_and_services("oncelog/v1/strategy.proto")

# A small window, so that a subscriber that stops reading is soon felt by the server.
_OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1), ("grpc.http2.bdp_probe", 0)]


def ids(events: Iterable[Event]) -> list[str]:
    return [event["messageId"] for event in events]


class Received:
    """The events and gaps of a series of responses, or of pushes."""

    def __init__(self) -> None:
        self.events: list[Any] = []
        self.gaps: list[Any] = []

    def add(self, message: Any) -> None:
        self.gaps += message.gaps
        self.events += message.events

    @property
    def ids(self) -> list[str]:
        return [event.message_id for event in self.events]

    @property
    def missed(self) -> int:
        return sum(gap.missed for gap in self.gaps)

    def expect(self, events: Iterable[Event]) -> None:
        """Waits for that many events. They must be these, with no gap."""
        wanted = ids(events)
        wait_until(lambda: len(self.events) >= len(wanted), f"{len(wanted)} events", 20)
        assert sorted(self.ids) == sorted(wanted)
        assert self.gaps == []


class Subscriber(Received):
    """One Subscribe call. It is confirmed once this is made, and read on a thread while `thawed` is set."""

    def __init__(self, address: str, token: str = "", ca: bytes = b"", frozen: bool = False, **request: Any) -> None:
        super().__init__()
        self._channel = (
            grpc.secure_channel(address, grpc.ssl_channel_credentials(ca), _OPTIONS)
            if ca
            else grpc.insecure_channel(address, _OPTIONS)
        )
        metadata = [("authorization", f"Bearer {token}")] if token else []
        stub = services.StrategyStub(self._channel)
        self._call = stub.Subscribe(messages.SubscribeRequest(**request), metadata=metadata, timeout=120)
        self.add(next(self._call))
        self.thawed = threading.Event()
        if not frozen:
            self.thawed.set()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def add(self, message: Any) -> None:
        self.cursor: str = message.cursor
        super().add(message)

    def _read(self) -> None:
        try:
            while self.thawed.wait():
                self.add(next(self._call))
        except grpc.RpcError:
            self._channel.close()

    def ending(self) -> Any:
        """Waits for the call to end, and returns its status code."""
        self._reader.join(20)
        assert not self._reader.is_alive(), "the call goes on"
        return self._call.code()

    def close(self) -> str:
        """Returns the last cursor."""
        self._call.cancel()
        self.thawed.set()
        self.ending()
        return self.cursor


class Sink(Received):
    """A downstream service. `fault` runs before each call is taken, and may abort or delay it."""

    def __init__(self) -> None:
        super().__init__()
        self.address = free_address()
        self.calls: list[Any] = []
        self.metadata: dict[str, str] = {}
        self.fault: Callable[[Any], object] = lambda _: None
        self._server = grpc.server(ThreadPoolExecutor(8))
        services.add_EventSinkServicer_to_server(self, self._server)
        self._server.add_insecure_port(self.address)

    def Deliver(self, request: Any, context: Any) -> Any:
        self.calls.append(request)
        self.metadata = dict(context.invocation_metadata())
        self.fault(context)
        if context.is_active():
            self.add(request)
        return messages.DeliverResponse()

    def __enter__(self) -> Self:
        self._server.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop(0).wait()


class Strategy:
    def __init__(self, node: Node) -> None:
        self.node = node
        self.address = node.feed

    @classmethod
    def beside(cls, install: Install, **settings: Any) -> Self:
        """Adds a strategy process, not yet started, that follows the install's first access node."""
        section: Settings = {"follow": {"nodes": [install.access.grpc], "refresh": "100ms"}}
        section = merged(section, settings)
        return cls(install.add("strategy", strategy=section))

    def change(self, install: Install, **settings: Any) -> None:
        """Changes the `strategy` section, and waits until the process has read it."""
        self.node.override(install.settings, strategy=settings)

    def wait_for_nodes(self, count: int) -> None:
        wait_until(lambda: self.node.metric("oncelog_strategy_nodes") == count, f"{count} followed nodes", 20)

    def subscribe(self, **request: Any) -> Subscriber:
        return Subscriber(self.address, **request)
