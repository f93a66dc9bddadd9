"""The last stage of deploy/Dockerfile, carried out in a new minimal Debian. Needs root."""

import re
import shutil
import subprocess
from pathlib import Path

import orjson

from harness import ROOT
from harness.process import Command

_PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# Debian's slim images tell dpkg to leave these out.
_SLIM = "path-exclude /usr/share/doc/*\npath-include /usr/share/doc/*/copyright\n"


def last_stage() -> list[tuple[str, str]]:
    text = (ROOT / "deploy/Dockerfile").read_text().replace("\\\n", "")
    return re.findall(r"^([A-Z]+) (.*)", text[text.rindex("\nFROM ") :], re.MULTILINE)


class Image:
    """`dist` stands for what the build stage leaves in /src/dist."""

    def __init__(self, root: Path, dist: Path) -> None:
        self.root = root
        self.settings = {"USER": "0:0", "WORKDIR": "/"}
        for instruction, argument in last_stage():
            match instruction, argument.split():
                case "FROM", ["debian:12-slim"]:
                    self._bootstrap("bookworm")
                case "RUN", ["--mount=from=build,source=/src/dist,target=/dist", *words]:
                    shutil.copytree(dist, root / "dist")
                    self.as_root(" ".join(words))
                    shutil.rmtree(root / "dist")
                case "COPY", [source, target]:
                    shutil.copy(ROOT / source, self.path(target))
                case "USER" | "WORKDIR" | "EXPOSE" | "ENTRYPOINT" | "CMD", _:
                    self.settings[instruction] = argument
                case _:
                    raise NotImplementedError(f"{instruction} {argument}")

    def path(self, inside: str) -> Path:
        return self.root / inside.lstrip("/")

    def command(self, *arguments: str, **variables: str) -> Command:
        """What `docker run` would start, on the machine's own network."""
        words = [*orjson.loads(self.settings["ENTRYPOINT"]), *(arguments or orjson.loads(self.settings["CMD"]))]
        return self._enter(self.settings["USER"], [*(f"{name}={value}" for name, value in variables.items()), *words])

    def as_root(self, script: str) -> str:
        return subprocess.check_output(self._enter("0:0", ["sh", "-ec", script]), text=True)

    def _enter(self, user: str, words: list[str]) -> Command:
        chroot = ["unshare", f"--mount-proc={self.root}/proc", "chroot", f"--userspec={user}", str(self.root)]
        return [*chroot, "env", "-i", f"--chdir={self.settings['WORKDIR']}", _PATH, *words]

    def _bootstrap(self, release: str) -> None:
        subprocess.run(["unshare", "--mount", "debootstrap", "--variant=minbase", release, self.root], check=True)
        self.path("/etc/dpkg/dpkg.cfg.d/docker").write_text(_SLIM)
        # A container engine supplies these.
        for file in ("/etc/hosts", "/etc/resolv.conf"):
            shutil.copy(file, self.path(file))
