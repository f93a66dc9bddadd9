"""The offline table, as DuckDB and pyarrow see it. tests/unit/archive strikes at every step of a flush."""

import random
import re
import resource
import signal
from contextlib import chdir
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pyarrow.dataset
import pyarrow.fs
import pyarrow.parquet
import pytest

from harness import ROOT
from harness.archive import Archive, Watcher, connect, records_of, watermark_in
from harness.events import assert_once, track, tracks
from harness.s3 import BUCKET, S3Server
from harness.steady import SteadySenders
from harness.waiting import wait_until


@pytest.fixture
def archive(tmp_path):
    return Archive(tmp_path / "archive")


def settings(archive, **changes):
    return {"flow": "all", "uri": str(archive.folder), "flush": "300ms"} | changes


def by_id(records):
    return sorted(records, key=lambda record: record["messageId"])


def stamp(time):
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def page(time, **user):
    view = track(type="page", name="Home", timestamp=time)
    del view["event"], view["userId"]
    return view | user


def test_rows_are_typed_whole_and_in_their_own_day(on_embedded, archive):
    install = on_embedded(archive=settings(archive, time_zone="Asia/Shanghai")).start()
    odd = track(
        '订单 "paid"/../x',
        userId=42,
        anonymousId=None,
        channel="web",
        sentAt=datetime.now(UTC).isoformat(),
        properties={"id": 2**63 + 1, "nested": {"list": [1.5, None, "\0"]}},
        context={"app": {"version": "7.1"}},
    )
    views = [
        page("2026-12-01T23:59:59.000+08:00", userId="ann"),
        page("2026-12-01T00:00:00.000+08:00", userId="ann"),
        page("2026-12-01T12:00:00.000+08:00", anonymousId="a1"),
        page("2026-12-02T00:00:00.000+08:00", userId="ann"),
    ]
    install.send([odd, track(type="identify", traits={"plan": "pro"}), track(timestamp="0001-01-01T00:00:00Z")])
    for view in reversed(views):  # The last second of a day comes after the next day's first.
        install.send([view])
    install.send(views)
    archive.settle()

    queue = by_id(install.queue())
    assert by_id(archive.records()) == queue
    assert by_id(records_of(pyarrow.dataset.dataset(archive.folder, partitioning="hive").to_table())) == queue
    assert install.access.metric("oncelog_archive_events_total") == len(queue) == 7
    late = archive.query("date, hour::INT", f"WHERE messageId = '{views[0]['messageId']}'").fetchall()
    assert late == [(date(2026, 12, 1), 23)]
    typed = "userId, (properties->>'id')::UBIGINT, typeof(sentAt), typeof(context)"
    assert archive.query(typed, "WHERE sentAt IS NOT NULL").fetchall() == [
        ("42", 2**63 + 1, "TIMESTAMP WITH TIME ZONE", "JSON")
    ]
    assert pyarrow.parquet.read_metadata(archive.files()[0]).row_group(0).column(0).compression == "ZSTD"

    [query] = re.findall("```sql\n(.*?)```", (ROOT / "docs/archive.md").read_text(), re.DOTALL)
    with chdir(archive.folder.parent):
        assert connect().execute(query).fetchall() == [(date(2026, 12, 1), 3, 2), (date(2026, 12, 2), 1, 1)]


def test_one_event_is_flushed_by_the_timer_and_by_a_clean_stop(on_embedded, archive):
    install = on_embedded(archive=settings(archive)).start()
    sent = install.send(tracks(1))
    wait_until(archive.files, "a file")
    install.stop()

    install.configure(archive={"flush": "1h"})
    sent += install.start().send(tracks(1))
    install.settle()
    assert len(archive.files()) == 1
    install.stop()
    assert_once(archive.records(), sent)


def test_kills_and_a_split_show_no_event_twice_and_no_false_marker(on_embedded, archive):
    install = on_embedded(archive=settings(archive, flush="100ms")).start()
    with Watcher(archive, pause=0.05) as watcher:
        with SteadySenders(install, senders=1, resend=True) as senders:
            for _ in range(3):
                senders.await_more(300)
                install.access.kill()
                install.start()
            install.configure(flows=[{"name": "all", "events": ["*"], "partitions": 4}])
            senders.await_more(300)
        archive.settle()
    assert (watcher.problems, watcher.late) == ([], [])
    assert by_id(archive.records()) == by_id(install.queue())
    assert len(archive.records()) >= len(senders.acknowledged)


def test_on_kafka_a_zombie_and_a_killed_copy_double_nothing(on_kafka, archive):
    install = on_kafka(archive=settings(archive))
    zombie, heir = install.add("archive"), install.add("archive")
    for node in install.nodes[:-1]:
        node.launch()
    for node in install.nodes[:-1]:
        node.wait_until_ready()

    def await_files_from(node):
        before = sum(node.samples("oncelog_archive_files_total"))
        node.wait_until(lambda: sum(node.samples("oncelog_archive_files_total")) > before + 2, "files", timeout=120)

    with Watcher(archive, pause=0.1) as watcher:
        with SteadySenders(install, senders=1) as senders:
            await_files_from(zombie)
            zombie.child.send_signal(signal.SIGSTOP)
            heir.start()
            await_files_from(heir)
            zombie.child.send_signal(signal.SIGCONT)
            await_files_from(zombie)
            heir.kill()
        archive.settle()
    assert (watcher.problems, watcher.late) == ([], [])
    assert by_id(archive.records()) == by_id(install.queue())
    assert len(archive.records()) >= len(senders.acknowledged)


def test_a_backfill_over_years_needs_few_open_files_then_merges_and_expires(on_embedded, archive, tmp_path):
    install = on_embedded(archive=settings(archive, flush="2s")).start()
    pid = install.access.child.pid
    limit = len(list(Path(f"/proc/{pid}/fd").iterdir())) + 50
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (limit, limit))
    now, rng = datetime.now(UTC), random.Random(1)
    times = [stamp(now - timedelta(hours=hours)) for hours in rng.sample(range(24 * 40, 24 * 365 * 5), 300)]
    old = install.send([track(timestamp=time) for time in times])
    archive.settle()
    new = install.send([track(timestamp=stamp(now)) for _ in range(20)])
    archive.settle()
    assert install.access.metric("oncelog_stage_restarts_total", stage="archive") == 0
    assert_once(archive.records(), old + new)

    merged, raw_files = Archive(tmp_path / "merged"), archive.files()
    done = install.run("archive", "merge", "--into", str(merged.folder))
    assert done.stdout == f"merged 320 events from {len(raw_files)} files into 301\n"
    assert archive.files() == raw_files
    assert merged.watermark() > now
    assert "overlaps" in install.run("archive", "merge", "--into", str(archive.folder / "big"), status=1).stderr

    install.stop()
    install.configure(archive={"expire_after": "30d"})
    install.start().send([old[0], track(timestamp=times[0])])
    archive.settle()
    assert_once(archive.records(), new)
    assert install.access.metric("oncelog_archive_expired_events_total") == 1
    assert install.run("archive", "merge", "--into", str(merged.folder)).stdout.startswith("merged 0 events")
    assert_once(merged.records(), old + new)


def test_a_folder_that_cannot_be_written_stops_only_the_archive(on_embedded, archive):
    archive.folder.write_text("in the way")
    install = on_embedded(archive=settings(archive)).start()
    sent = install.send(tracks(5))
    assert_once(install.delivered(), sent)
    wait_until(lambda: str(archive.folder) in install.access.health().text, "/healthz to name the folder")
    wait_until(lambda: install.access.metric("oncelog_task_lag_seconds", task="archive.all.0") > 4, "its lag to grow")

    archive.folder.unlink()
    archive.settle()
    assert_once(archive.records(), sent)


def test_on_s3(on_embedded, tmp_path):
    with S3Server(tmp_path / "weed") as s3:
        table = {"flow": "all", "uri": f"s3://{BUCKET}/raw/", "flush": "300ms"}
        install = on_embedded(archive=table | {"s3": s3.settings | {"secret_key": "wrong-secret"}}).start()

        def read(tree):
            dataset = pyarrow.dataset.dataset(f"{BUCKET}/{tree}", filesystem=s3.client, partitioning="hive")
            return records_of(connect().from_arrow(dataset).to_arrow_table())

        def settle():
            def has_passed():
                if s3.client.get_file_info(marker).type != pyarrow.fs.FileType.File:
                    return False
                with s3.client.open_input_stream(marker) as stream:
                    return (mark := watermark_in(stream.read())) and mark >= now

            now, marker = datetime.now(UTC), f"{BUCKET}/raw/_watermark.json"
            install.access.wait_until(has_passed, "the watermark", timeout=120)

        old = install.send([track(timestamp="2020-02-29T23:59:59.000Z") for _ in range(10)])
        wait_until(lambda: "ACCESS_DENIED" in install.access.health().text, "/healthz to name the cause")
        install.stop()
        install.configure(archive={"s3": s3.settings})
        new = []
        for _ in range(3):
            new += install.start().send([track(timestamp=stamp(datetime.now(UTC))) for _ in range(50)])
            install.settle()
            install.access.kill()
        install.start()
        settle()
        assert_once(read("raw"), old + new)

        merge = ("archive", "merge", "--into", f"s3://{BUCKET}/merged")
        with s3.client.open_output_stream(lease := f"{BUCKET}/merged/_oncelog/leases/rival") as stream:
            stream.write(b"\n")
        assert "another process" in install.run(*merge, status=1).stderr
        s3.client.delete_file(lease)
        assert install.run(*merge).stdout.startswith("merged 160 events")
        assert install.run(*merge).stdout.startswith("merged 0 events")
        assert_once(read("merged"), old + new)

        install.stop()
        install.configure(archive={"expire_after": "365d"})
        install.start()
        settle()
        assert_once(read("raw"), new)
        assert "-secret" not in install.access.log()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"flow": "nope"}, "one of the flows: all"),
        ({"time_zone": "Mars/Olympus"}, "such as UTC or Asia/Shanghai"),
        ({"uri": "gs://bucket"}, "s3://BUCKET/PREFIX"),
        ({"uri": "s3://key:hidden@bucket"}, "go under archive.s3"),
        ({"s3": {"access_key": "hidden"}}, "archive.s3.secret_key: is missing"),
    ],
)
def test_a_mistake_in_the_settings_is_named(on_embedded, archive, mistake, message):
    refusal = on_embedded(archive=settings(archive, **mistake)).run("check", status=1).stderr
    assert message in refusal
    assert "hidden" not in refusal


def test_the_commands_need_an_archive_section(on_kafka):
    install = on_kafka()
    for command in (["archive"], ["archive", "merge", "--into", "anywhere"]):
        assert "no `archive` section" in install.run(*command, status=1).stderr
