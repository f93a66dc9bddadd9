"""Free loopback ports, from below the range of outgoing connections, so that a killed server finds its port free."""

import itertools
import os
import random
import socket

# pytest's workers each take a share, so that none is given a port on which another is about to listen.
_COUNT = 22_000 // int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
_FIRST = 10_000 + _COUNT * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_offsets = itertools.count(random.randrange(_COUNT))


def _can_bind(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True


def free_port(run: int = 1) -> int:
    """The first of `run` free ports in a row. This process is not given them again."""
    for _ in range(_COUNT):
        ports = [_FIRST + next(_offsets) % _COUNT for _ in range(run)]
        if ports[0] <= ports[-1] and all(map(_can_bind, ports)):
            return ports[0]
    raise RuntimeError("no loopback port is free")


def free_address() -> str:
    return f"127.0.0.1:{free_port()}"


def is_listening(address: str) -> bool:
    host, port = address.rsplit(":", 1)
    with socket.socket() as probe:
        return probe.connect_ex((host, int(port))) == 0
