"""docker-compose.yml, as Compose reads it, run without a container engine."""

import subprocess
from pathlib import Path
from typing import Any

import orjson

from harness import ONCELOG, ROOT
from harness.containers import Container, Mount, Network
from harness.kafka import SCRIPTS


def read_services() -> dict[str, Any]:
    command = ["docker-compose", "--profile", "*", "config", "--format", "json"]
    services: dict[str, Any] = orjson.loads(subprocess.check_output(command, cwd=ROOT))["services"]
    return services


class Stack(Network):
    def __init__(self, folder: Path) -> None:
        self.services = read_services()
        super().__init__(folder, list(self.services))
        classpath = subprocess.check_output([SCRIPTS / "classpath.sh"], text=True).strip()
        self._programs = {"oncelog": str(ONCELOG), "/opt/kafka/libs/*": classpath}

    def __getitem__(self, name: str) -> Container:
        return next(container for container in self.containers if container.host == name)

    def published(self, host_port: int) -> str:
        """The address that stands for a port on the host."""
        [address] = [
            self.address(name, port["target"])
            for name, service in self.services.items()
            for port in service.get("ports", [])
            if port["published"] == str(host_port)
        ]
        return address

    def up(self, *names: str) -> None:
        """Starts these services together, and waits until their own health checks pass."""
        for name in names:
            self._create(name).launch()
        for name in names:
            self.wait_until_healthy(name)

    def wait_until_healthy(self, name: str) -> None:
        if check := self.services[name]["healthcheck"].get("test"):
            self[name].wait_until(lambda: self[name].execute(*check[1:]).returncode == 0, f"{name}'s health", 120)

    def _create(self, name: str) -> Container:
        service = self.services[name]
        program = service["image"].partition(":")[0].rpartition("/")[2]
        entrypoint = service.get("entrypoint") or ([] if program == "kafka" else [program])
        mounts = {volume["target"]: self._mount(volume) for volume in service["volumes"]}
        if program == "oncelog" and "/var/lib/oncelog" not in mounts:
            # The root is read-only. This folder is there to show that nothing needs to be written to it.
            mounts["/var/lib/oncelog"] = self.folder / "read-only"
        command = [*entrypoint, *service["command"]]
        return Container(self, name, command, service.get("environment", {}), mounts, self._programs)

    def _mount(self, volume: Any) -> Mount:
        source: str = volume["source"]
        if volume["type"] == "volume":
            return self.folder / "volumes" / source
        return {file.name: file.read_text() for file in Path(source).iterdir()}
