import os
import resource
import signal
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from harness.waiting import wait_until

type Command = Sequence[str | Path]


def children_cpu_seconds() -> float:
    """Of the commands that have ended and been waited for."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Process:
    """A server that can be started, killed and started again. All that it prints goes to one file."""

    def __init__(self, command: Command, log_file: Path) -> None:
        self.command = command
        self.log_file = log_file
        self._child: subprocess.Popen[bytes] | None = None

    @property
    def child(self) -> subprocess.Popen[bytes]:
        assert self._child, "not started"
        return self._child

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def launch(self) -> None:
        assert not self.running
        self.log_file.parent.mkdir(parents=True, exist_ok=True)
        with self.log_file.open("ab") as log:
            self._child = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def kill(self) -> None:
        if self.running:
            self.child.kill()
            self.child.wait()

    def stop(self) -> int:
        """Sends SIGTERM, and returns the exit status."""
        self.child.send_signal(signal.SIGTERM)
        return self.wait()

    def wait(self) -> int:
        return self.child.wait(timeout=60)

    def wait_until[T](self, probe: Callable[[], T | None], what: str, timeout: float = 120) -> T:
        """Like waiting.wait_until, but fails at once if the process ends."""

        def probe_while_running() -> T | None:
            assert self.running, f"ended with status {self.child.returncode} before {what}:\n{self.log()[-3000:]}"
            return probe()

        return wait_until(probe_while_running, what, timeout)

    def log(self) -> str:
        return self.log_file.read_text(errors="replace") if self.log_file.exists() else ""

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.child.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_mib(self) -> int:
        return self._status_mib("VmHWM")

    def code_mib(self) -> int:
        """What is resident of the program and its libraries, which other processes of it share."""
        return self._status_mib("RssFile")

    def _status_mib(self, name: str) -> int:
        lines = Path(f"/proc/{self.child.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(name)) // 1024


class Server(Process, ABC):
    """As a context manager, it runs for the block."""

    @abstractmethod
    def start(self) -> object:
        """Returns once it is ready."""

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
