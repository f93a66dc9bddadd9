"""A loopback proxy in front of each broker. It sees every transaction, and can strike in the middle of one."""

import asyncio
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Self, cast

from chaos.wire import Api, Request, parse_request, take_frame


@dataclass
class _Trap:
    matches: Callable[[Request], bool]
    spring: Callable[[Request, "Link"], None]
    forward: bool
    sprung: Future[Request]


class Link(asyncio.Protocol):
    """One client's connection, and the connection to the broker that serves it."""

    def __init__(self, proxy: "Proxy", broker_port: int) -> None:
        self.broker_port = broker_port
        self._proxy = proxy
        self._buffer = bytearray()
        self._broker: asyncio.Transport | None = None
        self._kept_reply: Future[bytes] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._client = cast(asyncio.Transport, transport)
        if time.monotonic() < self._proxy.closed_until.get(self.broker_port, 0):
            self._client.abort()
            return
        self._client.pause_reading()
        self._proxy.links.add(self)
        self._connecting = asyncio.create_task(self._connect())

    async def _connect(self) -> None:
        try:
            self._broker, _ = await asyncio.get_running_loop().create_connection(
                lambda: _BrokerSide(self), "127.0.0.1", self.broker_port, family=socket.AF_INET
            )
        except OSError:
            self._client.abort()
            return
        if self._client.is_closing():
            self._broker.close()
        self._client.resume_reading()

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        while not self._client.is_closing() and (frame := take_frame(self._buffer)):
            if request := parse_request(frame):
                self._proxy.handle(request, self)
            else:
                self.send(frame)

    def connection_lost(self, _: Exception | None) -> None:
        self._proxy.links.discard(self)
        if self._broker and not self._kept_reply:
            self._broker.close()

    def send(self, frame: bytes) -> None:
        assert self._broker
        self._broker.write(frame)

    def cut(self) -> None:
        self._client.abort()

    def cut_client_only(self, reply: Future[bytes]) -> None:
        """Leaves the broker's side open for one more request, whose reply goes to `reply`."""
        self._kept_reply = reply
        self._buffer.clear()
        self.cut()

    def on_reply(self, data: bytes) -> None:
        if not self._kept_reply:
            if not self._client.is_closing():
                self._client.write(data)
            return
        self._buffer += data
        if self._broker and (frame := take_frame(self._buffer)):
            self._kept_reply.set_result(frame)
            self._broker.close()

    def on_broker_lost(self) -> None:
        self._client.close()


class _BrokerSide(asyncio.Protocol):
    def __init__(self, link: Link) -> None:
        self._link = link

    def data_received(self, data: bytes) -> None:
        self._link.on_reply(data)

    def connection_lost(self, _: Exception | None) -> None:
        self._link.on_broker_lost()


class Proxy:
    """Forwards each port of `routes` to its broker's, in a thread of its own, for the length of a `with` block."""

    def __init__(self, routes: dict[int, int]) -> None:
        self.links: set[Link] = set()
        self.closed_until: dict[int, float] = {}  # By broker port.
        self.last_commit: dict[str, tuple[float, str]] = {}  # By task: when it last sent EndTxn, and from which client.
        self._routes = routes
        self._traps: list[_Trap] = []
        self._servers: list[asyncio.Server] = []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)

    def __enter__(self) -> Self:
        for port, broker_port in self._routes.items():
            self._listen(port, broker_port)
        self._thread.start()
        return self

    def __exit__(self, *_: Any) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        for server in self._servers:
            server.close()
        self._loop.close()

    def _listen(self, port: int, broker_port: int) -> None:
        listening = self._loop.create_server(lambda: Link(self, broker_port), "127.0.0.1", port)
        self._servers.append(self._loop.run_until_complete(listening))

    def trap(
        self,
        matches: Callable[[Request], bool],
        spring: Callable[[Request, Link], None] = lambda *_: None,
        *,
        forward: bool = True,
    ) -> Future[Request]:
        """Calls `spring` in the proxy's thread on the next request that matches, before any reply to it can pass.

        Cancelling the result takes the trap away.
        """
        trap = _Trap(matches, spring, forward, Future())
        self._traps.append(trap)
        return trap.sprung

    def handle(self, request: Request, link: Link) -> None:
        if request.api == Api.END_TXN:
            self.last_commit[request.task] = (time.monotonic(), request.client)
        traps = [trap for trap in self._traps if trap.matches(request)]
        for trap in traps:
            self._traps.remove(trap)
        traps = [trap for trap in traps if trap.sprung.set_running_or_notify_cancel()]
        if all(trap.forward for trap in traps):
            link.send(request.frame)
        for trap in traps:
            trap.spring(request, link)
            trap.sprung.set_result(request)

    def cut(self, broker_ports: set[int], seconds: float) -> int:
        """From a trap: drops every connection to these brokers, and new ones for a while. Returns how many."""
        self.closed_until |= dict.fromkeys(broker_ports, time.monotonic() + seconds)
        links = [link for link in self.links if link.broker_port in broker_ports]
        for link in links:
            link.cut()
        return len(links)
