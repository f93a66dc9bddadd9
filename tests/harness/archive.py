"""Reads an archive as its users do, with DuckDB and pyarrow."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import duckdb
import orjson
import pyarrow.parquet

from harness.background import Background
from harness.events import Event
from harness.waiting import wait_until

_JSON_COLUMNS = ("properties", "traits", "context")
_PARTITION_COLUMNS = ("date", "hour")


def connect() -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
    database.execute("SET TimeZone = 'UTC'")
    return database


def _member(column: str, value: Any) -> Any:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return orjson.loads(value) if column in _JSON_COLUMNS else value


def records_of(table: pyarrow.Table) -> list[Event]:
    """The queue records behind the rows, by the rule that docs/archive.md gives."""
    records = []
    for row in table.to_pylist():
        extra = orjson.loads(row.pop("extra") or "{}")
        cells = {name: value for name, value in row.items() if value is not None and name not in _PARTITION_COLUMNS}
        records.append({name: _member(name, value) for name, value in cells.items()} | extra)
    return records


def watermark_in(marker: bytes) -> datetime | None:
    text = orjson.loads(marker).get("watermark")
    return datetime.fromisoformat(text) if text else None


class Archive:
    """One in a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._database = connect()

    def files(self) -> list[Path]:
        return sorted(self.folder.glob("**/*.parquet"))

    def query(self, columns: str = "*", rest: str = "") -> duckdb.DuckDBPyRelation:
        return self._database.sql(f"SELECT {columns} FROM '{self.folder}/**/*.parquet' {rest}")

    def records(self) -> list[Event]:
        return records_of(self.query().to_arrow_table())

    def watermark(self) -> datetime | None:
        marker = self.folder / "_watermark.json"
        return watermark_in(marker.read_bytes()) if marker.exists() else None

    def settle(self, timeout: float = 120) -> None:
        """Waits until the marker says that all that has been accepted is there."""
        now = datetime.now(UTC)
        wait_until(lambda: (mark := self.watermark()) and mark >= now, "the archive's watermark", timeout)


class Watcher(Background):
    """Globs an archive for the length of a `with` block. If no file changes or goes, the last glob stands for all."""

    def __init__(self, archive: Archive, pause: float) -> None:
        super().__init__()
        self.problems: list[str] = []
        self.late: list[Path] = []  # They came after the marker had passed one of their events.
        self._archive = archive
        self._pause = pause
        self._seen: dict[Path, tuple[int, int]] = {}
        self._promised: datetime | None = None

    def work(self) -> None:
        try:
            while not self.stopping.wait(self._pause):
                self._look()
            self._look()
        except (OSError, ValueError) as error:
            self.problems.append(f"a file is gone or cannot be read: {error}")

    def _look(self) -> None:
        watermark = self._archive.watermark()
        for file in self._seen.keys() | self._archive.files():
            facts = file.stat()
            if file not in self._seen:
                self._read(file)
            elif self._seen[file] != (facts.st_size, facts.st_mtime_ns):
                self.problems.append(f"{file} has changed")
            self._seen[file] = (facts.st_size, facts.st_mtime_ns)
        self._promised = watermark

    def _read(self, file: Path) -> None:
        with pyarrow.parquet.ParquetFile(file) as reader:
            oldest = reader.read(["receivedAt"], use_threads=False)["receivedAt"].sort()[0].as_py()
        if self._promised and oldest < self._promised:
            self.late.append(file)
