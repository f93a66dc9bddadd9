"""Many bad requests at once are refused in bounded memory, while good ones go on."""

import gzip
import json
import select
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from harness.client import basic_auth, batch_body, request
from harness.events import assert_once, track
from harness.steady import SteadySenders

MIB = 1 << 20
BODY_BYTES = 4 * MIB
LIMITS = {"body_bytes": BODY_BYTES, "in_flight_bytes": 32 * MIB}
# What access may take beyond its idle size. Each test sends several times as much, counted decompressed.
GROWTH_MIB_MAX = 160
GZIP = {"Content-Encoding": "gzip"}


@pytest.fixture
def access_under_cap(on_embedded):
    """Starts an install with good traffic. Afterwards that has arrived, and the peak memory is under the cap."""
    with ExitStack() as traffic:
        started = []

        def start(**limits):
            install = on_embedded(access={"limits": LIMITS | limits}).start()
            senders = traffic.enter_context(SteadySenders(install, senders=1))
            senders.await_more(100)
            started.append((install, senders, install.access.peak_mib()))
            return install, senders

        yield start
        [(install, senders, idle_mib)] = started
        senders.await_more(100)
    assert install.access.peak_mib() - idle_mib < GROWTH_MIB_MAX
    assert_once(install.delivered(), senders.acknowledged)


def post_many(install, body, headers, times=128):
    """Counts the status and code of each answer, with 64 requests under way at a time."""

    def post(_):
        reply = request(install.access.http, "/v1/batch", body, basic_auth() | headers)
        return reply.status, reply.json().get("code")

    with ThreadPoolExecutor(64) as pool:
        return Counter(pool.map(post, range(times)))


def connect(install, stack):
    host, port = install.access.http.split(":")
    return stack.enter_context(socket.create_connection((host, int(port)), timeout=30))


def head(length):
    return b"POST /v1/batch HTTP/1.1\r\nHost: shop\r\nContent-Length: %d\r\n\r\n" % length


def test_oversized_requests(access_under_cap):
    install, _ = access_under_cap()
    assert post_many(install, b" " * (BODY_BYTES + 1), {}) == {(400, "too_large"): 128}
    assert post_many(install, b"{}", {"X-Padding": "x" * 100_000}) == {(400, "too_large"): 128}

    # Chunks hide the length, so these are read up to the limit, or until too many bytes are in flight.
    chunks = [b" " * MIB] * 5
    assert post_many(install, chunks, {}).keys() <= {(400, "too_large"), (429, "overloaded")}
    assert post_many(install, chunks, {}, times=1) == {(400, "too_large"): 1}

    with ExitStack() as stack:
        client = connect(install, stack)
        client.sendall(head(1 << 40))
        assert client.recv(100).startswith(b"HTTP/1.1 400 "), "refused before any of the body"


def test_highly_compressed_requests(access_under_cap):
    install, senders = access_under_cap()
    member = gzip.compress(b" " * 64 * MIB)
    understated = member[:-4] + (100).to_bytes(4, "little")
    many_members = gzip.compress(b" " * MIB) * 256
    for bomb in (member, understated, many_members):
        assert post_many(install, bomb, GZIP, times=64) == {(400, "too_large"): 64}

    # Under the limit as JSON, but gigabytes once the batch's context is merged into each event.
    amplified = {"context": {"padding": "x" * 500_000}, "batch": [{"type": "page", "userId": "u"}] * 10_000}
    assert post_many(install, gzip.compress(json.dumps(amplified).encode()), GZIP, times=64) == {(400, "too_large"): 64}
    assert not senders.unanswered


def test_deeply_nested_requests(access_under_cap):
    install, senders = access_under_cap()
    unclosed = gzip.compress(b'{"batch":[' + b"[" * (BODY_BYTES - 100))
    assert post_many(install, unclosed, GZIP) == {(400, "bad_request"): 128}

    deep, neighbour = track(properties="NESTED"), track()
    body = batch_body(json.dumps(event).encode() for event in (deep, neighbour))
    body = body.replace(b'"NESTED"', b"[" * 100_000 + b"]" * 100_000)
    assert post_many(install, body, {}, times=64) == {(200, None): 64}
    assert not senders.unanswered
    senders.acknowledged.append(neighbour)
    assert [(one["reason"], one["event"]["messageId"]) for one in install.dead_letters()] == [
        ("too_deep", deep["messageId"])
    ]


def test_endlessly_slow_requests(access_under_cap):
    install, senders = access_under_cap(request_timeout="2s")
    with ExitStack() as stack:
        waiting = select.poll()
        slow = {client.fileno(): client for client in (connect(install, stack) for _ in range(400))}
        for number, client in enumerate(slow.values()):
            client.sendall(head(BODY_BYTES) if number % 2 else b"POST /v1/batch HTTP/1.1\r\nX-Slow: ")
            waiting.register(client, select.POLLIN)
        senders.await_more(20)

        for _ in range(300):  # A byte now and then does not keep a request alive.
            for descriptor, _ in waiting.poll(100):
                waiting.unregister(descriptor)
                with suppress(ConnectionResetError):
                    assert slow.pop(descriptor).recv(100) == b""
            for client in slow.values():
                with suppress(ConnectionError):
                    client.sendall(b"x")
            if not slow:
                break
        assert not slow
    assert not senders.unanswered


def test_large_requests_that_stall_are_held_only_up_to_the_bytes_in_flight(access_under_cap):
    install, _ = access_under_cap(request_timeout="3s")
    with ExitStack() as stack:
        clients = [connect(install, stack) for _ in range(128)]
        for client in clients:
            client.sendall(head(BODY_BYTES) + b" " * (BODY_BYTES - 1))
        answers = Counter(client.recv(12) for client in clients)
    assert answers.keys() == {b"HTTP/1.1 429", b""}, "told to retry, or cut off at the timeout"
