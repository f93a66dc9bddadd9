"""A real PostgreSQL server on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Self

from harness.ports import free_port
from harness.waiting import wait_until

PASSWORD = "pg-password-51"

# The server refuses root, yet may lie in a folder that only root can enter. Each of these gives it another user id and
# leaves it that access. Containers often forbid the first, and allow the second.
NOT_AS_ROOT = (
    "unshare --map-user=65534 --map-group=65534",
    "setpriv --reuid=65534 --securebits=+no_setuid_fixup --inh-caps=+dac_override --ambient-caps=+dac_override",
)


def _launcher() -> list[str]:
    """What goes before a command of the server's."""
    if os.geteuid() != 0:
        return []
    for words in map(str.split, NOT_AS_ROOT):
        if subprocess.run([*words, "true"], capture_output=True, check=False).returncode == 0:
            return words
    raise RuntimeError("PostgreSQL refuses root, and neither unshare nor setpriv works here: run as another user")


class Postgres:
    """As a context manager, it runs for the block."""

    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"postgresql://tester:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        self._folder = Path(tempfile.mkdtemp(prefix="oncelog-postgres-"))
        self._launcher = _launcher()
        self._options: dict[str, Any] = {"cwd": self._folder, "stdout": subprocess.DEVNULL}
        self._server: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        (self._folder / "password").write_text(PASSWORD)
        settings = ["--username=tester", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale"]
        subprocess.run([*self._launcher, "initdb", "--no-sync", *settings, "data"], check=True, **self._options)
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        command = [*self._launcher, "postgres", "-D", "data", "-F", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        server = self._server = subprocess.Popen([*command, "-c", "log_min_messages=fatal"], **self._options)
        wait_until(lambda: server.poll() is not None or self._psql("SELECT 1").returncode == 0, "PostgreSQL")
        assert server.poll() is None, "PostgreSQL did not start"

    def stop(self) -> None:
        if self._server:
            self._server.send_signal(signal.SIGINT)
            self._server.wait(timeout=60)
            self._server = None

    def _psql(self, sql: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["psql", "-XAtq", "-c", sql, self.url], capture_output=True, text=True, check=False)

    def sql(self, statements: str) -> str:
        done = self._psql(statements)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()
