"""The C++ SDK against the real pipeline. The gate between them only injects faults."""

import itertools
import json
import resource
import shutil
import signal
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from harness import ROOT, WRITE_KEY
from harness.gate import Answer, captive_portal, come_back_later, drop_reply, forward, name_of
from harness.ports import free_address
from harness.sdk import HIGH, LOW, NORMAL, App, Result, drops, named, numbers, place
from harness.waiting import wait_until

NEVER = 3_600_000


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "app"


def faked(**variables):
    return {"LD_PRELOAD": str(Path(sys.prefix) / "lib/faketime/libfaketimeMT.so.1"), **variables}


def test_an_event_survives_kill_9_as_soon_as_track_returns(install, start):
    for n in range(10):
        app = start(flush_interval_ms=NEVER)
        assert app("track_and_die", "Last Words", {"n": n}) is None
        assert app.process.wait() == -signal.SIGKILL
    start().flush()
    events = install.delivered()
    assert numbers(events, "Last Words") == list(range(10))
    assert len({(event["anonymousId"], name_of(event)) for event in events}) == 3, "the device id changed"
    assert [event["properties"]["kind"] for event in named(events, "Application Error")] == ["unclean_exit"] * 10
    assert len(named(events, "Application Started")) == 11


def test_each_event_arrives_once_through_kills_an_outage_and_dropped_replies(install, gate, start):
    for number in range(3):
        stored, killed = threading.Event(), threading.Event()

        def hold_reply(upload, stored=stored, killed=killed):
            upload.forward()
            stored.set()
            killed.wait(60)

        gate.on_upload = hold_reply
        app = start()
        assert app("burst", f"Run {number}", 700) == 700
        assert stored.wait(60)
        app.kill()
        killed.set()

    # With the default back-off, on a clock that runs a hundred times as fast.
    install.access.kill()
    gate.on_upload = forward
    app = start(max_backoff_ms=0, env=faked(FAKETIME="+0 x100", FAKETIME_DONT_FAKE_MONOTONIC="0"))
    assert app("burst", "Outage", 700) == 700
    before = len(gate.uploads)
    gate.wait_for_tries(10)
    assert gate.uploads[-1].time - gate.uploads[before].time > 2, "it did not back off for minutes of its time"
    turns = itertools.cycle([drop_reply, forward])
    gate.on_upload = lambda upload: next(turns)(upload)
    install.start()
    wait_until(lambda: app("stats")["queued"] == 0, "the queue to empty by itself", timeout=180)

    events = install.delivered()
    for name in ("Run 0", "Run 1", "Run 2", "Outage"):
        assert numbers(events, name) == list(range(700))
    assert len(gate.stored) > len(events)
    assert all(upload.gzipped for upload in gate.uploads)
    assert install.dead_letters() == []


def test_two_processes_share_a_folder(install, gate, start):
    gate.on_upload = lambda _: None
    first, second = start(), start()
    other = threading.Thread(target=second, args=["burst", "Second", 3000])
    other.start()
    assert first("burst", "First", 3000) == 3000
    other.join()
    second.kill()
    gate.on_upload = forward
    first.flush()
    events = install.delivered()
    assert numbers(events, "First") == numbers(events, "Second") == list(range(3000))
    assert {event["anonymousId"] for event in events} == {first("device_id")}

    assert start()("opt_out") == Result.OK
    wait_until(lambda: first("track", "Late") == Result.OPTED_OUT, "the other process to notice the opt-out")
    assert "Late" not in [name for upload in gate.uploads for name in upload.names]


def test_uploads_start_by_size_priority_background_start_and_age(gate, start):
    def arrives(name, count=1):
        wait_until(lambda: gate.stored_names().count(name) >= count, f"{count} of {name}")

    app = start(flush_interval_ms=NEVER, batch_events=50)
    arrives("Application Started")
    app("burst", "Many", 50)
    arrives("Many", 50)
    app("track", "Urgent", {}, HIGH)
    arrives("Urgent")
    app("track", "Before Background")
    app("background")
    arrives("Before Background")
    gate.on_upload = lambda _: None
    app("track", "Left Over")
    app.close()
    gate.on_upload = forward
    app = start(flush_interval_ms=100, no_lifecycle_events=1)
    arrives("Left Over")
    app("track", "Old Enough")
    arrives("Old Enough")


def test_nothing_is_lost_to_a_wrong_key_or_a_broken_route(install, gate, start):
    app = start(write_key="wk_wrong")
    app("burst", "Kept", 20)
    gate.wait_for_tries(3)
    app.close()
    gate.on_upload = lambda _: None
    app = start()
    moved = Answer(301, headers={"Location": "/v1/policy"})
    for answer in (Answer(400), Answer(403), Answer(404), Answer(413), Answer(200, b"<html>Log in</html>"), moved):
        gate.on_upload = lambda _, answer=answer: answer
        gate.wait_for_tries(9)
    gate.on_upload = forward
    app.flush()
    events = install.delivered()
    assert numbers(events, "Kept") == list(range(20))
    assert drops(events) == {}


def test_an_event_too_large_for_the_server_harms_no_other(install, gate, start):
    gate.on_upload = lambda _: None
    app = start()
    for n in range(12):
        assert app("track", "Bulky", {"n": n, "text": "x" * (300_000 if n == 5 else 60_000)}) == Result.OK
    assert app("track", "Huge", {"text": "x" * 2**20}) == Result.TOO_LARGE
    gate.on_upload = forward
    app.flush()
    app.flush()  # The first may have returned before the drop was reported.
    events = install.delivered()
    assert numbers(events, "Bulky") == [n for n in range(12) if n != 5]
    assert drops(events) == {"refused": 1, "too_large": 1}
    assert app("stats")["dropped"] == 2


def test_an_event_that_only_a_proxy_refuses_is_kept_and_holds_up_no_other(install, gate, start):
    gate.on_upload = lambda upload: Answer(403) if "Suspect" in upload.names else upload.forward()
    app = start()
    app("track", "Suspect")
    app("burst", "Behind", 20)
    wait_until(lambda: gate.stored_names().count("Behind") >= 20, "the events behind it")
    gate.on_upload = forward
    app.flush()
    events = install.delivered()
    assert (len(named(events, "Suspect")), drops(events)) == (1, {})


def test_retry_after_holds_even_for_flush(gate, start):
    answers = iter([come_back_later("overloaded", 1)])
    gate.on_upload = lambda upload: next(answers, None) or upload.forward()
    app = start()
    wait_until(lambda: gate.uploads, "the first try")
    app.flush()
    assert gate.uploads[1].time - gate.uploads[0].time >= 1


def test_the_disk_cap_sheds_the_lowest_priority_and_reports_it(install, start, folder):
    app = start(url="http://127.0.0.1:0", disk_cap_bytes=2**20, no_lifecycle_events=1)
    for name, count, priority in [("High", 200, HIGH), ("Low", 3000, LOW), ("Normal", 3000, NORMAL)]:
        assert app("burst", name, count, priority) == count
        app("sync")
        assert sum(file.stat().st_size for file in folder.iterdir()) <= 2**20
    app.kill()
    start(no_lifecycle_events=1).flush()
    events = install.delivered()
    kept = numbers(events, "Normal")
    assert numbers(events, "High") == list(range(200))
    assert numbers(events, "Low") == []
    assert 500 < len(kept) < 3000
    assert kept[0] > 0, "the oldest should go first"
    assert drops(events) == {"queue_full": 6000 - len(kept)}


def test_a_full_disk_is_reported_and_outlived(install, start):
    app = start(flush_interval_ms=NEVER)
    app.flush()
    limits = resource.prlimit(app.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(app.process.pid, resource.RLIMIT_FSIZE, (1000, limits[1]))
    results = [app("track", "Tight", {"n": n}) for n in range(20)]
    assert set(results) == {Result.OK, Result.STORAGE_FAILED}
    assert app("sync") == Result.STORAGE_FAILED
    resource.prlimit(app.process.pid, resource.RLIMIT_FSIZE, limits)
    app.flush()
    events = install.delivered()
    assert numbers(events, "Tight") == [n for n, result in enumerate(results) if result == Result.OK]
    assert drops(events) == {"storage_failed": results.count(Result.STORAGE_FAILED)}


def test_running_out_of_file_descriptors_is_outlived(install, gate, start):
    gate.on_upload = lambda _: None
    app = start()
    assert app("track", "Before") == Result.OK
    limits = resource.prlimit(app.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(app.process.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    assert app("flush", 500) == 0
    resource.prlimit(app.process.pid, resource.RLIMIT_NOFILE, limits)
    gate.on_upload = forward
    app.flush()
    assert len(named(install.delivered(), "Before")) == 1


def test_odd_text_arrives_and_bad_calls_are_refused(install, start):
    app = start(no_lifecycle_events=1)
    assert (
        app("track", b'Odd "\\\x01 \xff\xe2\x82', b'{"cut":"\xf0\x9f","nul":"\\u0000","big":18446744073709551615}') == 0
    )
    for call in [["track", ""], ["track", "A", "[1]"], ["track", "A", '{"a":NaN}'], ["go_back"], ["bridge", "{}"]]:
        assert app(*call) == Result.INVALID
    app.flush()
    [event] = install.delivered()
    assert event["event"].rstrip("\ufffd") == 'Odd "\\\x01 '
    assert set(event["properties"].pop("cut")) == {"\ufffd"}
    assert event["properties"] == {"nul": "\0", "big": 2**64 - 1}


@pytest.mark.parametrize("offset", ["+3h", "-3h", "-20y"])
def test_a_wrong_clock_is_corrected(install, start, offset):
    app = start(env=faked(FAKETIME=offset, FAKETIME_DONT_FAKE_MONOTONIC="1"), no_lifecycle_events=1)
    before = datetime.now(UTC)
    app("track", "Timed")
    app.flush()
    [event] = install.delivered()
    assert abs(datetime.fromisoformat(event["timestamp"]) - before) < timedelta(minutes=2)


def test_a_captive_portal_does_not_set_the_clock(install, gate, start):
    gate.pages["/v1/policy"] = captive_portal()
    app = start(no_lifecycle_events=1)
    app("track", "Timed")
    app.flush()
    [event] = install.delivered()
    assert abs(datetime.fromisoformat(event["timestamp"]) - datetime.now(UTC)) < timedelta(minutes=5)


def test_pages_form_a_path_that_going_back_restores(install, start):
    app = start()
    app("enter_page", "home")
    app("pass_params", {"from": "banner"})
    app("enter_page", "list", {}, "list-1")
    for element in "aba":
        app("expose", element, {"kind": "card"})
    app("pass_params", {"position": 2})
    app("enter_page", "detail", {"sku": "b"})
    app("track", "On Detail")
    app("go_back")
    app("track", "Back On List")
    app("enter_page", "other")
    app("enter_page", "cart")
    app("enter_page", "list", {}, "list-1")
    app("track", "Back By Key")
    app("background")
    app("foreground")
    app("enter_page", "list", {}, "list-1")
    app("report_error", "out of tea", {"code": 418})
    app.close()
    start(no_lifecycle_events=1).flush()

    events = sorted(install.delivered(), key=lambda event: int(event["messageId"].partition("-")[2]))
    on_list = ("list", "home", None, {"from": "banner"})
    assert [place(event) for event in events if event["type"] == "screen"] == [
        ("home", None, None, {}),
        on_list,
        ("detail", "list", "home", {"from": "banner", "position": 2}),
        on_list,
        ("other", "list", "home", {"from": "banner"}),
        ("cart", "other", "list", {"from": "banner"}),
        on_list,
    ]
    assert [place(named(events, name)[0]) for name in ("Back On List", "Back By Key")] == [on_list, on_list]
    [exposed] = named(events, "Elements Exposed")
    assert place(exposed) == on_list
    assert exposed["properties"]["elements"] == [{"id": element, "properties": {"kind": "card"}} for element in "ab"]
    views = [event["context"]["navigation"]["viewId"] for event in events if event["type"] == "screen"]
    leaves = [event for event in events if name_of(event) == "Page Left"]
    assert [event["context"]["navigation"]["viewId"] for event in leaves] == [*views, views[-1]]
    assert [name_of(event) for event in events[-5:]] == [
        "Page Left",
        "Application Backgrounded",
        "Application Foregrounded",
        "Application Error",
        "Page Left",
    ]
    assert events[-2]["properties"] == {"code": 418, "kind": "reported", "message": "out of tea"}


def test_sessions_users_and_time_spent(install, start, tmp_path):
    clock = tmp_path / "clock"

    def set_clock(minutes):
        (tmp_path / "draft").write_text(f"+{minutes}m")
        (tmp_path / "draft").replace(clock)

    set_clock(0)
    env = faked(FAKETIME_TIMESTAMP_FILE=str(clock), FAKETIME_NO_CACHE="1", FAKETIME_DONT_FAKE_MONOTONIC="0")
    app = start(env=env)
    app("identify", "ada", {"plan": "pro"})
    app.close()
    app = start(env=env, app_name="Shop")
    app("enter_page", "article")
    set_clock(20)
    app("track", "Same Session")
    app("background")
    set_clock(60)
    app("track", "New Session")
    app("reset")
    app("track", "Logged Out")
    app("track_for", "grace", "On Behalf")
    app.close()
    start(no_lifecycle_events=1).flush()

    events = {name_of(event): event for event in install.delivered()}
    ordered = [events[name] for name in ("$identify", "Same Session", "New Session", "Logged Out")]
    sessions = [event["context"]["sessionId"] for event in ordered]
    assert [sessions.index(session) for session in sessions] == [0, 0, 2, 3]
    assert [event.get("userId") for event in ordered] == ["ada", "ada", "ada", None]
    assert events["Page Left"]["properties"]["durationMs"] // 60_000 == 20
    assert events["Logged Out"]["context"].keys() == {"library", "app", "sessionId", "navigation"}
    assert (events["On Behalf"]["userId"], events["On Behalf"].get("anonymousId")) == ("grace", None)
    assert events["On Behalf"]["context"].keys() == {"library", "app"}


def test_opting_out_leaves_nothing_behind(install, gate, start, folder):
    gate.on_upload = lambda _: None
    app = start()
    device = app("device_id")
    app("identify", "ada@example.com")
    app("burst", "Private Matter", 500)
    app("sync")
    app("track", "Private Matter")
    assert app("opt_out") == Result.OK
    on_disk = b"".join(file.read_bytes() for file in folder.iterdir())
    assert [secret for secret in (device, "ada@", "Private") if secret.encode() in on_disk] == []
    app.kill()

    gate.on_upload = lambda upload: None if device in json.dumps(upload.events) else upload.forward()
    app = start(record_ip=1)
    assert (app("is_opted_out"), app("device_id"), app("track", "Ignored")) == (1, "", Result.OPTED_OUT)
    app("opt_in")
    app("track", "Welcome Back")
    app.flush()
    [event] = install.delivered()
    assert (event["event"], event.get("userId"), event["context"]["ip"]) == ("Welcome Back", None, "127.0.0.1")
    assert event["anonymousId"] not in (device, "")


def test_https_needs_a_trusted_certificate(on_embedded, tmp_path, folder):
    certificate, key, address = tmp_path / "certificate.pem", tmp_path / "key.pem", free_address()
    make = "openssl req -x509 -newkey ed25519 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    install = on_embedded(access={"https": address, "tls": {"certificate": str(certificate), "key": str(key)}}).start()
    options = {"url": f"https://{address}/", "write_key": WRITE_KEY, "folder": folder, "no_lifecycle_events": 1}
    with App(**options) as app:
        app("track", "Secret")
        assert not app("flush", 500)
    with App(**options, ca_file=certificate) as app:
        app.flush()
    assert [event["event"] for event in install.delivered()] == ["Secret"]


def test_the_example_builds_outside_the_tree_against_the_installed_package(install, tmp_path):
    def build(source, *options):
        copy = shutil.copytree(ROOT / source, tmp_path / source)
        cmake = [ROOT / "scripts/in-env", "cmake"]
        subprocess.run([*cmake, "-GNinja", "-S", copy, "-B", copy / "build", *options], check=True)
        subprocess.run([*cmake, "--build", copy / "build"], check=True)
        return copy / "build"

    sdk = build("libs/sdk_cpp", "-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0")
    subprocess.run([ROOT / "scripts/in-env", "cmake", "--install", sdk, "--prefix", tmp_path / "prefix"], check=True)
    shutil.rmtree(tmp_path / "libs")
    example = build("examples/sdk_cpp", f"-DCMAKE_PREFIX_PATH={tmp_path / 'prefix'}")
    for program in ("shop", "sensor"):
        arguments = [f"http://{install.access.http}", WRITE_KEY, tmp_path / program]
        subprocess.run([example / program, *arguments], check=True)
    events = install.delivered()
    assert [event["properties"] for event in named(events, "Temperature Read")] == [{"celsius": 21.5}]
    [order] = named(events, "Order Completed")
    assert order["properties"] == {"sku": "A-1", "price": 9.5}
    assert place(order) == ("detail", "list", None, {"shelf": "offers"})
