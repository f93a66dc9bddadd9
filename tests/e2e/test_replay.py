"""`oncelog replay` sends past events again, and never gives a queue one that it has had."""

import subprocess
import time

import duckdb

from harness.events import assert_once, track, tracks
from harness.install import ALL
from harness.waiting import wait_until

STRICT = {"name": "strict", "steps": [{"cast": {"properties.total": "number"}}]}


def replay(install, *arguments, status=0):
    return install.run("replay", *arguments, status=status).stdout


def archived(install, tmp_path, events):
    """Starts the install with an archive, and waits until that holds `events`."""
    folder = tmp_path / "archive"
    install.configure(archive={"flow": "all", "uri": str(folder), "flush": "1s"})
    if install.kafka:
        install.add("archive")
    install.start().send(events)

    def rows():
        files = [str(path) for path in folder.glob("date=*/hour=*/*.parquet")]
        return files and duckdb.execute("select count(*) from read_parquet(?)", [files]).fetchone()[0]

    wait_until(lambda: rows() == len(events), "the archive")
    return install


def test_a_letter_goes_back_to_the_flow_that_failed_and_is_resolved(on_each):
    install = on_each(flows=[ALL, STRICT]).start()
    good = install.send([track(properties={"total": 3})])
    bad = install.send([track(properties={"total": "many"}) for _ in range(2)])
    [first, _] = install.dead_letters()
    assert (first["stage"], first["flow"]) == ("flow", "strict")

    assert replay(install, "--dead", "--dry-run") == "Would replay 2 events.\n"
    mistyped = install.run("replay", "--dead", "--reason", "other")
    assert (mistyped.stdout, 'has the reason "other"' in mistyped.stderr) == ("Replayed 0 events.\n", True)
    assert replay(install, "--dead", "--fingerprint", first["fingerprint"]) == "Replayed 1 events.\n"
    wait_until(lambda: [one.get("attempt") for one in install.dead_letters()] == [None, None, 1], "a new letter")

    install.configure(flows=[ALL, {"name": "strict"}])
    install.send(bad[1:])
    assert replay(install, "strict", "--dead") == "Replayed 2 events.\n"
    assert replay(install, "--dead") == "Replayed 0 events.\n"
    balance = {"accepted": 4, "replayed": 3, "delivered": 3, "deadLetters": 3, "duplicates": 1}
    wait_until(lambda: install.balance("strict") == balance, "the replayed events")
    assert_once(install.delivered("strict"), good + bad)
    assert_once(install.delivered("all"), good + bad)


def test_a_letter_of_a_flow_made_anew_is_open_though_an_equal_one_was_replayed(on_embedded):
    install = on_embedded(flows=[ALL, STRICT]).start()
    install.send([track(properties={"total": "many"})])
    install.settle()
    install.configure(flows=[ALL, {"name": "strict"}])
    assert replay(install, "--dead") == "Replayed 1 events.\n"

    install.configure(flows=[ALL])
    install.run("admin", "remove-flow", "strict")
    install.configure(flows=[ALL, STRICT])
    assert len(install.dead_letters()) == 2
    assert replay(install, "--dead", "--dry-run") == "Would replay 1 events.\n"


def test_the_archive_does_not_reach_a_layer_past_the_steps_of_its_parent(on_embedded, tmp_path):
    layers = [{"name": "clean", "steps": [{"remove": ["properties.token"]}]}, {"name": "layer", "from": "clean"}]
    install = on_embedded(flows=[ALL, *layers], archive={"flow": "all", "uri": str(tmp_path / "archive")}).start()
    assert "layer reads flow clean" in install.run("replay", "layer", "--archive", status=1).stderr


def test_what_access_found_too_large_goes_on_once_the_limit_is_raised(on_embedded):
    install = on_embedded(access={"limits": {"event_bytes": 512}}).start()
    large, _ = install.send([track(properties={"text": "x" * 600}), track(userId=None)])
    install.settle()
    assert "still rejected by access as too_large" in replay(install, "--dead", status=1)

    install.stop()
    install.configure(access={"limits": {"event_bytes": 1024}})
    summary = replay(install, "--dead", status=1)
    assert "Replayed 1 " in summary
    assert "Refused 1: rejected by access as missing_user" in summary
    wait_until(install.start().queue, "the large event")
    install.send([large])
    assert_once(install.delivered(), [large])


def test_a_range_of_the_archive_fills_a_new_flow_once(on_each, tmp_path):
    days = [[track(timestamp=f"2026-11-0{day}T23:59:59.999Z") for _ in range(30)] for day in (1, 2, 3)]
    days[1].append(track(timestamp="2026-11-02T00:00:00.000Z", properties={"id": 2**63 + 1}, extra=["é\n", None]))
    install = archived(on_each(), tmp_path, [event for day in days for event in day])
    install.configure(flows=[ALL, {"name": "repair", "start": "latest"}])
    install.settle()
    live = install.send([*tracks(5), days[1][0]])

    second_day = ("repair", "--archive", "--from", "2026-11-02", "--to", "2026-11-03")
    assert replay(install, *second_day) == replay(install, *second_day) == "Replayed 31 events.\n"
    wait_until(lambda: install.balance("repair").get("replayed") == 62, "the flow to read both")
    assert_once(install.delivered("repair"), live[:5] + days[1])
    originals = {record["messageId"]: record for record in install.queue("all")}
    replayed = {event["messageId"] for event in days[1][1:]}
    assert all(one == originals[one["messageId"]] for one in install.queue("repair") if one["messageId"] in replayed)


def test_a_replay_that_is_over_has_no_watermark_and_goes_with_its_flow(on_embedded, tmp_path):
    install = archived(on_embedded(), tmp_path, tracks(3))
    install.configure(flows=[ALL, {"name": "repair", "start": "latest"}])
    install.settle()
    replay(install, "repair", "--archive")

    def tasks():
        return {task["name"]: task for task in install.status()["tasks"] if "repair" in task["name"]}

    assert "watermark" not in tasks()["replay.archive.repair"]
    install.configure(flows=[ALL])
    install.run("admin", "remove-flow", "repair")
    assert tasks() == {}


def test_a_paced_replay_holds_expiry_back_and_a_later_one_is_refused(on_embedded, tmp_path):
    events = tracks(40)
    install = archived(on_embedded(), tmp_path, events)
    install.configure(flows=[ALL, {"name": "repair", "start": "latest", "dedup_window": "1s"}])
    install.settle()
    began = time.monotonic()
    replay(install, "repair", "--archive", "--rate", "10")
    assert time.monotonic() - began > 3.9, "several windows, after the first of which the rest would be too late"
    assert_once(install.delivered("repair"), events)
    assert install.dead_letters() == []

    def is_forgotten():
        done = subprocess.run(install.command("replay", "repair", "--archive", "--dry-run"), capture_output=True)
        return b"Refused 40" in done.stdout

    wait_until(is_forgotten, "the window to pass")
    assert "Refused 40: too old for the filter" in replay(install, "repair", "--archive", status=1)
    assert_once(install.delivered("repair"), events)
