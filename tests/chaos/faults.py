"""The kinds of fault. Each strikes, waits until delivery has resumed, and returns the evidence that it happened."""

import shutil
import signal
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from chaos.brokers import TRANSACTION_LOG
from chaos.install import name_of
from chaos.proxy import Link
from chaos.rig import SERVICES, TASKS, Rig
from chaos.wire import Api, Request, end_txn_error
from harness.node import Node
from harness.process import Process
from harness.waiting import wait_until

_DISK_FULL_REFUSALS = 50


class UnprovenError(Exception):
    """What followed a fault does not show that it happened as meant."""


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise UnprovenError(otherwise)


class Blow:
    """One fault's clock. A fault with a second phase, such as a zombie waking, is given the longer of its times."""

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.in_flight = 0
        self.resume_seconds = 0.0
        self._struck_at = 0.0

    def strike(self) -> None:
        if not self._struck_at:
            self.in_flight = self.rig.arrivals.in_flight()
        self._struck_at = time.monotonic()

    def await_delivery(self) -> None:
        try:
            self.rig.await_delivery()
        finally:
            self.resume_seconds = max(self.resume_seconds, time.monotonic() - self._struck_at)

    def strike_in_transaction(
        self, service: str, action: Callable[[Request, Link], None], api: Api | None = None, *, forward: bool = True
    ) -> Request:
        """Acts as one of the service's tasks sends records or its commit, before it can have a reply."""
        rig = self.rig
        api = rig.rng.choice(list(Api)) if api is None else api
        target = rig.rng.choice(TASKS.get(service) or [name_of(node) for node in rig.copies(service)])

        def spring(request: Request, link: Link) -> None:
            action(request, link)
            self.strike()

        trap = rig.proxy.trap(lambda one: one.api == api and target in (one.task, one.client), spring, forward=forward)
        return rig.result(trap, f"a transaction of {target}")

    def signal_in_transaction(self, service: str, number: signal.Signals) -> tuple[Node, Request]:
        def send(request: Request, _: Link) -> None:
            node = self.rig.install.named(request.client)
            self.rig.supervised.remove(node)
            node.child.send_signal(number)

        request = self.strike_in_transaction(service, send)
        return self.rig.install.named(request.client), request


def _moment(request: Request) -> str:
    return f"at {request.api.name} of {request.task}"


def _confirm_killed(process: Process) -> None:
    _require(process.wait() == -signal.SIGKILL, f"the victim ended with status {process.child.returncode}")


def _await_work(rig: Rig, node: Node) -> str:
    def is_its_own(request: Request) -> bool:
        return request.client == name_of(node) and request.api == Api.END_TXN and "_system" not in request.task

    return rig.result(rig.proxy.trap(is_its_own), f"{name_of(node)} to commit").task


def kill(service: str, blow: Blow) -> str:
    node, request = blow.signal_in_transaction(service, signal.SIGKILL)
    _confirm_killed(node)
    blow.rig.start(node)
    blow.await_delivery()
    return f"{name_of(node)} {_moment(request)}"


def zombie(services: list[str], blow: Blow) -> str:
    rig = blow.rig
    node, request = blow.signal_in_transaction(rig.rng.choice(services), signal.SIGSTOP)
    blow.await_delivery()
    _, heir = rig.proxy.last_commit[request.task]
    was_stopped = "T (stopped)" in Path(f"/proc/{node.child.pid}/status").read_text()
    node.child.send_signal(signal.SIGCONT)
    rig.supervised.append(node)
    blow.strike()
    blow.await_delivery()
    _require(was_stopped and heir != name_of(node), f"no other copy took {request.task} from a stopped {name_of(node)}")
    return f"{name_of(node)} {_moment(request)}, woken after {heir} took over"


def wipe_filter(blow: Blow) -> str:
    rig = blow.rig
    # A store writes its first file only after some 200,000 events.
    wait_until(
        lambda: all(any(map(Path.is_file, one.data_dir.rglob("*"))) for one in rig.copies("filter")), "files", 300
    )
    node, request = blow.signal_in_transaction("filter", signal.SIGKILL)
    _confirm_killed(node)
    files = [path.stat().st_size for path in node.data_dir.rglob("*") if path.is_file()]
    shutil.rmtree(node.data_dir)
    rig.start(node)
    task = _await_work(rig, node)
    blow.await_delivery()
    _require(files, f"{name_of(node)} had nothing on its disk")
    return f"{name_of(node)} {_moment(request)}, {sum(files):,} bytes deleted; it rebuilt {task}"


def lose_broker(blow: Blow, *, coordinator: bool) -> str:
    """The broker stays away until delivery has resumed without it, and then catches up during later faults."""
    rig = blow.rig

    def candidates() -> dict[int, int]:
        leaders = rig.brokers.leaders_once_in_sync()
        ours = [leader for (topic, _), leader in leaders.items() if topic.startswith(rig.install.prefix)]
        fitting = {one for one in leaders.values() if (one == leaders[TRANSACTION_LOG, 0]) == coordinator}
        return {one: ours.count(one) for one in sorted(fitting) if coordinator or one in ours}

    led = rig.wait(candidates, "all replicas to be in sync", pause=0.5)
    broker = rig.brokers.members[rig.rng.choice(list(led))]
    rig.supervised.remove(broker)
    request = blow.strike_in_transaction(rig.rng.choice(SERVICES), lambda *_: broker.child.kill())
    _confirm_killed(broker)
    blow.await_delivery()
    leaders = {name: one.leader for name, one in rig.wait(rig.brokers.partitions, "Kafka's metadata").items()}
    rig.start(broker)
    _require(broker.node_id not in leaders.values(), f"broker {broker.node_id} still leads")
    evidence = f"broker {broker.node_id}, leader of {led[broker.node_id]} partitions, {_moment(request)}"
    return evidence + (f"; broker {leaders[TRANSACTION_LOG, 0]} coordinates now" if coordinator else "")


def cut_connections(blow: Blow) -> str:
    """To one broker or to all, with a request sent and its reply lost."""
    rig = blow.rig
    others = {member.proxied_port for member in rig.brokers.members} if rig.rng.random() < 0.5 else set()
    seconds, counts = rig.rng.uniform(0, 2), []
    request = blow.strike_in_transaction(
        rig.rng.choice(SERVICES), lambda _, link: counts.append(rig.proxy.cut(others | {link.broker_port}, seconds))
    )
    time.sleep(seconds)
    blow.await_delivery()
    _require(counts[0], "no connection was open")
    return f"{counts[0]} to {'all brokers' if others else 'one broker'} for {seconds:.1f} s, {_moment(request)}"


def delay_end_txn(blow: Blow) -> str:
    """KAFKA-17754: a commit request that lingers in the network reaches the broker during a later transaction."""
    rig = blow.rig
    reply: Future[bytes] = Future()
    later: list[Future[Request]] = []

    def hold(held: Request, link: Link) -> None:
        def release_in_next_transaction(*_: object) -> None:
            later.append(rig.proxy.trap(sends(Api.PRODUCE), lambda *_: link.send(held.frame)))

        def sends(api: Api) -> Callable[[Request], bool]:
            return lambda request: (request.api, request.task) == (api, held.task)

        link.cut_client_only(reply)
        rig.proxy.trap(sends(Api.END_TXN), release_in_next_transaction)

    held = blow.strike_in_transaction(rig.rng.choice(SERVICES), hold, Api.END_TXN, forward=False)
    error = end_txn_error(held, rig.result(reply, "the broker to answer the delayed EndTxn"))
    blow.await_delivery()
    _require(later and later[0].done(), "the broker answered before the EndTxn was released")
    _require(error != 0, f"the broker let the delayed EndTxn of {held.task} commit a later transaction")
    return f"of {held.task}: resent, released in a later transaction, refused with Kafka error {error}"


def scale_up(blow: Blow) -> str:
    rig = blow.rig
    node = rig.install.add(rig.rng.choice(SERVICES))
    blow.strike()
    rig.start(node)
    if node.service == "access":
        node.wait_until_ready()
        rig.load.targets = [*rig.load.targets, node.http]
    task = _await_work(rig, node)
    blow.await_delivery()
    return f"{name_of(node)} joined and committed {task}"


def scale_down(blow: Blow) -> str:
    """Of the service that has the most copies. The first access stays, since it has the small disk."""
    rig = blow.rig
    copies = max(map(rig.copies, SERVICES), key=len)
    node = rig.rng.choice([node for node in copies if node is not rig.install.access])
    task = _await_work(rig, node)
    rig.supervised.remove(node)
    blow.strike()
    status = node.stop()
    rig.load.targets = [address for address in rig.load.targets if address != node.http]
    blow.await_delivery()
    _require(status == 0, f"{name_of(node)} ended with status {status} after SIGTERM")
    return f"{name_of(node)}, which ran {task}, drained"


def fill_access_disk(blow: Blow) -> str:
    rig, node = blow.rig, blow.rig.install.access
    disk = rig.small_disk
    assert disk
    refused_before, logged_before = rig.load.replies[node.http, 503], len(node.log())
    blow.strike()

    def refusals() -> int:
        disk.fill()  # Again and again, because access frees what it has shipped.
        return rig.load.replies[node.http, 503] - refused_before

    rig.wait(lambda: refusals() >= _DISK_FULL_REFUSALS, "access to refuse", pause=0.002)
    refused = refusals()
    disk.free()
    accepted_before = rig.load.replies[node.http, 200]
    blow.await_delivery()
    _require("No space left" in node.log()[logged_before:], f"{name_of(node)} logged no full disk")
    _require(rig.load.replies[node.http, 200] > accepted_before, f"{name_of(node)} accepts nothing since")
    return f"{name_of(node)} refused {refused} requests on a full tmpfs"


KINDS: dict[str, Callable[[Blow], str]] = {
    **{f"kill_{service}": partial(kill, service) for service in SERVICES},
    "zombie": partial(zombie, ["fanout", "flow", "filter"]),
    "zombie_archive": partial(zombie, ["archive"]),
    "broker_loss": partial(lose_broker, coordinator=False),
    "coordinator_loss": partial(lose_broker, coordinator=True),
    "cut_connections": cut_connections,
    "delayed_end_txn": delay_end_txn,
    "scale_up": scale_up,
    "scale_down": scale_down,
    "filter_disk_wiped": wipe_filter,
    "access_disk_full": fill_access_disk,
}
