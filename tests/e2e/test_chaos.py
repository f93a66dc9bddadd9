"""A short `make chaos`, and proof that its checker can fail."""

import json
import shutil
import subprocess
import sys
from collections import Counter

import pytest

from chaos.checker import check
from chaos.events import BATCH, SELECTED, Answer, event
from chaos.faults import KINDS
from chaos.plan import make_plan
from chaos.table import lines_of
from harness.archive import Archive, Watcher
from harness.client import send_lines
from harness.waiting import wait_until

TELLING = ["kill_access", "zombie", "coordinator_loss", "delayed_end_txn"]
ANSWERS = [Answer.ACKNOWLEDGED, Answer.UNKNOWN, Answer.REFUSED]


def record(number):
    members, _, time = event(number).removesuffix(b"}").rpartition(b'"timestamp":')
    stamps = b'"fingerprint":"%032x","source":"shop","receivedAt":"2027-01-01T12:00:00.000Z"' % number
    return b'%s"originalTimestamp":%s,%s,"timestamp":%s}\n' % (members, time, stamps, time)


def problems(lines, flow="all"):
    verdict = check(lines, ANSWERS, SELECTED[flow])
    return {problem: getattr(verdict, problem) for problem in verdict.examples}


GOOD = [record(number) for number in range(BATCH)]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        pytest.param(GOOD, {}, id="all is well"),
        pytest.param([*GOOD, record(BATCH)], {}, id="unanswered and there"),
        pytest.param(GOOD[1:], {"lost": 1}, id="lost"),
        pytest.param([*GOOD, GOOD[7]], {"doubled": 1}, id="doubled"),
        pytest.param([*GOOD[1:], GOOD[7]], {"lost": 1, "doubled": 1}, id="lost and doubled"),
        pytest.param([*GOOD, record(BATCH), record(BATCH)], {"doubled": 1}, id="unanswered and doubled"),
        pytest.param([GOOD[0].replace(b"Viewed", b"viewed"), *GOOD[1:]], {"changed": 1}, id="changed"),
        pytest.param([GOOD[0].replace(b"11:00", b"11:01"), *GOOD[1:]], {"changed": 1}, id="changed time"),
        pytest.param([GOOD[0].replace(b"}\n", b',"more":1}\n'), *GOOD[1:]], {"changed": 1}, id="added member"),
        pytest.param([*GOOD, record(2 * BATCH)], {"unexpected": 1}, id="refused"),
        pytest.param([*GOOD, record(3 * BATCH), b"{}\n"], {"unexpected": 2}, id="never sent"),
    ],
)
def test_the_checker_finds_what_is_wrong(lines, expected):
    assert problems(lines) == expected


def test_the_checker_knows_what_a_narrow_flow_selects():
    orders = [line for line in GOOD if b"Order Paid" in line]
    assert problems(orders, "orders") == {}
    assert problems([GOOD[0], *orders[1:]], "orders") == {"unexpected": 1, "lost": 1}


def test_the_checks_of_the_archive_find_what_is_wrong(on_embedded, tmp_path):
    archive = Archive(tmp_path / "archive")
    install = on_embedded(archive={"flow": "all", "uri": str(archive.folder), "flush": "300ms"}).start()
    send_lines(install.access.http, map(event, range(BATCH)), connections=1)
    archive.settle()
    install.stop()
    assert problems(lines_of(archive)) == {}

    first, *_, last = archive.files()
    copy = shutil.copy(first, first.with_name("copy.parquet"))
    assert problems(lines_of(archive)).keys() == {"doubled"}
    first.unlink()
    copy = copy.rename(last.with_name("copy.parquet"))
    assert problems(lines_of(archive)).keys() == {"changed"}

    copy.write_bytes(copy.read_bytes()[:-1])
    with Watcher(archive, pause=0.01) as watcher:
        wait_until(lambda: watcher.problems, "the cut file to be noticed")
    copy.unlink()
    assert problems(lines_of(archive)).keys() == {"lost"}


def test_a_plan_follows_its_seed_and_has_each_kind_often():
    plan = make_plan(list(KINDS), 200, seed=1)
    assert plan == make_plan(list(KINDS), 200, seed=1) != make_plan(list(KINDS), 200, seed=2)
    assert min(Counter(plan)[kind] for kind in KINDS) >= 10


def test_a_short_run(tmp_path):
    report_file = tmp_path / "chaos.json"
    options = f"--seed 1 --faults {len(TELLING)} --events 100000 --rate 5000 --only".split() + TELLING
    with subprocess.Popen([sys.executable, "-m", "chaos", "--json", report_file, *options]) as run:
        try:
            assert run.wait() == 0
        finally:
            run.terminate()

    report = json.loads(report_file.read_text())
    assert sorted(fault["kind"] for fault in report["faults"]) == sorted(TELLING)
    assert report["queues"]["all"]["records"] >= report["events"]["acknowledged"] >= 100_000
    assert report["archive"]["records"] == report["queues"]["all"]["records"]
    assert min(report["events"][what] for what in ("refused", "retried", "resent")) > 0
