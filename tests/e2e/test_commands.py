"""check, tail, verify and admin."""

import subprocess
from datetime import UTC, datetime

import orjson
import pytest

from harness import ONCELOG, ROOT
from harness.events import assert_once, tracks
from harness.install import json_lines
from harness.waiting import wait_until


def test_check_accepts_every_example():
    examples = list((ROOT / "examples").glob("*.yaml"))
    assert ROOT / "examples/oncelog.yaml" in examples
    for example in examples:
        subprocess.run([ONCELOG, "check", "--config", example], check=True)


def test_check_reports_all_mistakes_with_their_lines(tmp_path):
    file = tmp_path / "wrong.yaml"
    file.write_text("data_dir: ./data\nretension: 7d\nflows:\n  - {name: all, partitions: 3}\n")
    check = subprocess.run([ONCELOG, "check", "--config", file], capture_output=True, text=True)
    assert check.returncode == 1
    [misspelt], [invalid] = ([line for line in check.stderr.splitlines() if f"{file}:{n}" in line] for n in (2, 4))
    assert "retension" in misspelt
    assert "power of two" in invalid


def test_tail_prints_what_is_there_and_follows_what_comes(on_each):
    install = on_each().start()
    before = install.send(tracks(20))
    install.settle()
    assert_once(json_lines(install.command("tail", "all", "--from-start", "--exit-at-end")), before)
    assert install.run("tail", "all", "--exit-at-end").stdout == ""
    assert "nowhere" in install.run("tail", "nowhere", status=1).stderr

    with subprocess.Popen(install.command("tail", "all", "--from-start"), stdout=subprocess.PIPE) as tail:
        try:
            assert_once([orjson.loads(tail.stdout.readline()) for _ in before], before)
            after = install.send(tracks(20))
            assert_once([orjson.loads(tail.stdout.readline()) for _ in after], after)
        finally:
            tail.kill()


def test_tail_reads_the_embedded_log_of_a_stopped_install(on_embedded):
    install = on_embedded().start()
    sent = install.send(tracks(20))
    install.stop("standalone")
    assert_once(install.queue(), sent)


def test_verify_passes_and_leaves_nothing_in_users_queues(on_each):
    install = on_each().start()
    assert "arrived 500, lost 0, doubled 0, changed 0" in install.run("verify", "--events", "500").stdout
    assert install.delivered() == []


def test_verify_fails_while_a_stage_is_down(on_kafka):
    install = on_kafka().start()
    install.stop("fanout")
    assert "lost 10" in install.run("verify", "--events", "10", "--timeout", "5s", status=1).stdout


def test_a_silent_node_holds_the_watermark_until_it_is_retired(on_kafka):
    install = on_kafka().start()
    install.settle()
    [first] = install.status()["nodes"]
    second = install.add("access")
    second.start()
    wait_until(lambda: len(install.status()["nodes"]) == 2, "the second node to register")
    install.settle()
    second.kill()
    killed_at = datetime.now(UTC)

    sent = install.send(tracks(20))
    wait_until(lambda: len(install.queue()) == len(sent), "events to pass all the same")
    with pytest.raises(TimeoutError):
        install.settle(timeout=1)
    assert install.watermarks()["filter.all.0"] < killed_at

    [silent] = {node["name"] for node in install.status()["nodes"]} - {first["name"]}
    assert silent in install.run("admin", "status").stdout
    install.run("admin", "retire", "nobody", status=1)
    install.run("admin", "retire", silent)
    install.settle()
    assert {node["name"]: node["retired"] for node in install.status()["nodes"]} == {first["name"]: False, silent: True}
