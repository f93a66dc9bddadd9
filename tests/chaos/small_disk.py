"""A file system small enough to fill."""

import errno
import subprocess
from pathlib import Path
from typing import Self

_SIZE = "192m"


class SmallDisk:
    """A tmpfs at `folder`, for the length of a `with` block."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._ballast = folder / "ballast"

    def __enter__(self) -> Self:
        self._folder.mkdir(parents=True)
        command = ["mount", "-t", "tmpfs", "-o", f"size={_SIZE}", "tmpfs", str(self._folder)]
        mounting = subprocess.run(command, capture_output=True, text=True, check=False)
        if mounting.returncode != 0:
            raise SystemExit(
                "access_disk_full needs to mount a tmpfs. Run `unshare --map-root-user --mount make chaos`, "
                f"or pass `--without access_disk_full`.\n{mounting.stderr}"
            )
        return self

    def __exit__(self, *_: object) -> None:
        subprocess.run(["umount", self._folder], check=True)

    def fill(self) -> None:
        """Takes all the space that is free now."""
        with self._ballast.open("ab", buffering=0) as ballast:
            try:
                while True:
                    ballast.write(bytes(1 << 20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def free(self) -> None:
        self._ballast.unlink()
