"""Metrics, logs, the admin token, stopping, and time."""

import contextlib
import json
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from harness import ROOT
from harness.events import assert_once, track, tracks
from harness.ports import free_port
from harness.waiting import wait_until


def test_every_stage_has_metrics(on_each):
    install = on_each().start()
    sent = install.send(tracks(30))
    install.send([*sent[:10], track(userId=None)])
    install.settle()

    def total(stage, name, **labels):
        process = install.node("access" if stage == "relay" else stage)
        return process.metric(f"oncelog_{name}", stage=stage, **labels)

    stages = ("relay", "fanout", "flow", "filter")

    def counts(name):
        return [total(stage, name) for stage in stages]

    wait_until(lambda: min(counts("stage_events_in_total")) >= 41, "each stage's last commit to be counted")
    assert counts("stage_events_in_total") == [41, 41, 41, 41]
    assert counts("stage_events_out_total") == [41, 41, 41, 30]
    assert total("filter", "stage_duplicates_total", flow="all") == 10
    assert total("filter", "stage_dead_letters_total") == 1
    for stage in stages:
        assert total(stage, "stage_latency_seconds_count") > 0
        assert total(stage, "task_lag_seconds") >= 0
    assert [node.health().json() for node in install.nodes] == [{"ok": True, "findings": []}] * len(install.nodes)


def test_sigterm_drains_and_the_log_is_json(on_each):
    install = on_each().start()
    install.settle()
    accepted = []

    def send_until_refused():
        with contextlib.suppress(ConnectionError):
            for _ in range(2000):
                if install.post(batch := tracks(20)).status != 200:
                    return
                accepted.extend(batch)

    sender = threading.Thread(target=send_until_refused)
    sender.start()
    wait_until(lambda: len(accepted) > 1000, "traffic")
    install.stop("access")
    sender.join()

    assert [node["retired"] for node in install.status()["nodes"]] == [True]
    wait_until(lambda: len(install.queue()) >= len(accepted), "delivery without access")
    assert_once(install.queue(), accepted)
    for node in install.nodes:
        assert not node.running or node.stop() == 0
        lines = [json.loads(line) for line in node.log().splitlines()]
        # A new broker, or a busy machine, can cause warnings of other kinds.
        assert {line["level"] for line in lines} <= {"info", "warn"}
        assert not [line for line in lines if "drain ran out" in line["message"]]
        assert all(line.keys() >= {"time", "message"} for line in lines)


def test_a_second_process_on_one_data_dir_is_refused(on_each):
    install = on_each().start()
    second = install.add(install.access.service, data_dir=str(install.access.data_dir))
    second.launch()
    assert second.wait() == 1
    assert "in use by another process" in second.log()
    sent = install.send(tracks(10))
    assert_once(install.delivered(), sent)


@pytest.mark.parametrize("listener", ["http", "grpc"])
def test_an_admin_address_off_loopback_will_not_start_without_a_token(on_embedded, listener):
    node = on_embedded().add("standalone", admin={listener: f"0.0.0.0:{free_port()}"})
    node.launch()
    assert node.wait() == 1
    assert "admin.token must be set" in node.log()


def test_reading_and_changing_need_the_token(on_embedded):
    install = on_embedded(admin={"token": "right-token"}).start()
    sent = install.send(tracks(10))
    assert_once(install.delivered(), sent)

    commands = [("tail", "all", "--from-start", "--exit-at-end"), ("admin", "status"), ("admin", "retire", "any")]
    commands += [("admin", "skip", "all"), ("admin", "remove-flow", "any")]
    for token in ("", "wrong-token"):
        install.configure(admin={"token": token})  # The server keeps the token that it started with.
        for command in commands:
            refusal = install.run(*command, status=1)
            assert "token" in refusal.stderr
            assert refusal.stdout == ""


def test_the_embedded_log_frees_what_has_expired_and_still_drops_repeats(on_embedded):
    install = on_embedded().start()

    def retain(time):
        install.stop()
        install.configure(retention=time)
        install.start()

    old = install.send(tracks(100))
    assert_once(install.delivered(), old)
    retain("2s")
    wait_until(lambda: install.queue() == [], "the queue to expire")

    retain("1h")
    new = install.send(tracks(10))
    install.send(old)
    assert_once(install.delivered(), new)


def faketime_library(folder):
    """libfaketime 0.9.8 crashes if another library's constructor makes a condition variable, so that hook goes."""
    original, library = Path(sys.prefix) / "lib/faketime/libfaketimeMT.so.1", folder / "libfaketime.so"
    (renames := folder / "renames").write_text("pthread_cond_init unused_init\npthread_cond_destroy unused_destroy\n")
    patch = ["patchelf", "--rename-dynamic-symbols", renames, "--output", library, original]
    subprocess.run([ROOT / "scripts/in-env", *patch], check=True)
    return library


def test_a_clock_that_jumps_a_year_and_back_lets_no_repeat_through(on_embedded, tmp_path):
    install, offset = on_embedded(), tmp_path / "clock"
    offset.write_text("+0d")
    library = faketime_library(tmp_path)
    faked = [f"LD_PRELOAD={library}", f"FAKETIME_TIMESTAMP_FILE={offset}", "FAKETIME_NO_CACHE=1"]
    install.access.command = ["env", *faked, "DONT_FAKE_MONOTONIC=1", *install.access.command]
    sent = install.start().send(tracks(100))
    install.settle()

    def jump(days):
        (draft := tmp_path / "draft").write_text(f"{days:+}d")
        draft.replace(offset)
        then = datetime.now(UTC) + timedelta(days)
        sent.extend(install.send([*sent, *tracks(100)])[-100:])
        wait_until(lambda: len(install.queue()) >= len(sent), "the new events")
        return then

    next_year = jump(365)
    wait_until(lambda: install.watermarks()["filter.all.0"] > next_year, "the watermark to follow the clock")
    jump(365)
    jump(0)
    install.stop("standalone")
    assert_once(install.queue(), sent)
    assert install.run("tail", "--dead", "--from-start", "--exit-at-end").stdout == ""


def test_the_four_services_load_neither_arrow_nor_rocksdb(on_kafka):
    install = on_kafka().start()
    sent = install.send(tracks(5))
    assert_once(install.delivered(), sent)
    for node in install.nodes:
        mapped = Path(f"/proc/{node.child.pid}/maps").read_text()
        assert "librdkafka" in mapped
        assert "libarrow" not in mapped
        assert "librocksdb" not in mapped
