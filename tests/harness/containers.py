"""Runs what a compose file or a pod says as local processes. Only addresses and mounted paths are changed."""

import re
import subprocess
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from harness.ports import free_address
from harness.process import Command, Process

# A mount is a volume, which containers may share, or the text of each file in a folder.
type Mount = Path | Mapping[str, str]

_ADDRESS = re.compile(r"([\w.-]+)([:/])(\d{4,5})\b")  # With a slash, as in bash's /dev/tcp/HOST/PORT.
_OWN_HOSTS = ("0.0.0.0", "127.0.0.1")


class Network:
    """Gives each port of each host a free one on loopback. As a context manager, it kills its containers at the end."""

    def __init__(self, folder: Path, hosts: Sequence[str]) -> None:
        self.folder = folder
        self.containers: list[Container] = []
        self._addresses: dict[str, dict[int, str]] = {host: defaultdict(free_address) for host in hosts}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for container in self.containers:
            container.kill()

    def alias(self, name: str, host: str) -> None:
        self._addresses[name] = self._addresses[host]

    def pin(self, host: str, port: int, address: str) -> None:
        self._addresses[host][port] = address

    def address(self, host: str, port: int) -> str:
        return self._addresses[host][port]

    def localised(self, text: str, own_host: str) -> str:
        def replace(found: re.Match[str]) -> str:
            host = own_host if found[1] in _OWN_HOSTS else found[1]
            return self.address(host, int(found[3])).replace(":", found[2]) if host in self._addresses else found[0]

        return _ADDRESS.sub(replace, text)


class Container(Process):
    """`programs` maps what the image has, such as a program or a class path, to its stand-in on this machine."""

    def __init__(
        self,
        network: Network,
        host: str,
        command: Sequence[str],
        environment: Mapping[str, str],
        mounts: Mapping[str, Mount],
        programs: Mapping[str, str],
    ) -> None:
        self.host = host
        self._network = network
        self._programs = programs
        folder = network.folder / host
        self._paths = {
            target: mount if isinstance(mount, Path) else folder / target.lstrip("/")
            for target, mount in mounts.items()
        }
        for target, mount in mounts.items():
            self._paths[target].mkdir(parents=True, exist_ok=True)
            for name, text in {} if isinstance(mount, Path) else mount.items():
                self.write(f"{target}/{name}", text)
        self.environment = dict(environment)
        self._arguments = command
        # The image's working folder.
        self._workdir = self._paths.get("/etc/oncelog", folder)
        super().__init__([], folder / "oncelog.log")
        network.containers.append(self)

    def path(self, inside: str) -> Path:
        return Path(self._localised(inside))

    def address(self, port: int) -> str:
        return self._network.address(self.host, port)

    def write(self, inside: str, text: str) -> None:
        draft = self.path(f"{inside}.draft")
        draft.write_text(self._localised(text))
        draft.chmod(0o755 if text.startswith("#!") else 0o644)
        draft.replace(self.path(inside))

    def launch(self) -> None:
        self.command = self._inside(self._arguments)
        super().launch()

    def execute(self, *command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(self._inside(command), capture_output=True, text=True, timeout=120, check=False)

    def output(self, *command: str) -> str:
        """Of a command that must succeed."""
        done = self.execute(*command)
        assert done.returncode == 0, f"{command} ended with {done.returncode}:\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def _inside(self, command: Sequence[str]) -> Command:
        variables = [f"{name}={self._programs.get(value, value)}" for name, value in self.environment.items()]
        words = [self._programs.get(word) or self._localised(word) for word in command]
        return ["env", f"--chdir={self._workdir}", *variables, *words]

    def _localised(self, text: str) -> str:
        targets = "|".join(map(re.escape, self._paths))
        text = self._network.localised(text, self.host)
        return re.sub(rf"(?<![\w/.])(?:{targets})(?![\w-])", lambda found: str(self._paths[found[0]]), text)
