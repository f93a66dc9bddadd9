"""`oncelog import` of access logs, JSON Lines and CSV."""

import gzip
import json
import os
import pty
import subprocess
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from harness import ONCELOG, ROOT, WRITE_KEY
from harness.nginx import Nginx
from harness.ports import free_address
from harness.proxy import FlakyProxy

SAMPLES = ROOT.parent / "shared/data/access-logs"
MAIN = (
    '$remote_addr $http_e_corpId $http_e_userId [$time_local] "$request" $status $body_bytes_sent "$http_referer" '
    '"$http_user_agent" $request_time vis-main $http_x_real_ip $upstream_response_time'
)
JSON = """log_format json escape=json '{"time":"$time_iso8601","id":"$request_id","request":"$request",'
    '"status":$status,"agent":"$http_user_agent","via":"$http_x_forwarded_for","tried":"$upstream_status"}';"""
LOGS = f"""log_format main '{MAIN}'; {JSON}
    access_log combined.log; access_log main.log main; access_log json.log json;"""


def run(install, *arguments, status=0):
    return install.run("import", *map(str, arguments), "--source", "shop", status=status)


def line(path):
    return f'10.0.0.1 - - [17/May/2015:10:05:03 +0200] "GET {path} HTTP/1.1" 200 5 "-" "curl"\n'


def write(file, *paths):
    file.write_text("".join(map(line, paths)))
    return file


def paths_in(install):
    return Counter(event["properties"]["path"] for event in install.delivered())


def test_what_nginx_logs_of_odd_requests_becomes_typed_events(on_embedded, tmp_path):
    install = on_embedded().start()
    with Nginx(tmp_path / "nginx", LOGS) as nginx:
        headers = 'User-Agent: "é" \\\r\nE-UserId: u7\r\nX-Real-IP: 2001:db8::1\r\nX-Forwarded-For: ::1, 10.0.0.2\r\n'
        nginx.get("/a?b=1&c=%20", headers=headers.encode())
        nginx.get("/retried", headers=b"User-Agent: caf\xe9\r\n")
        nginx.send(b"\x16\x03\x01\x02\xff junk\r\n\r\n")
        nginx.send(b"\r\n")

    def imported(name, *options):
        done = run(install, nginx.folder / f"{name}.log", "--event", name, *options)
        assert done.stdout == "sent 4 events and 0 dead letters from 1 file\n"

    imported("combined")
    imported("main", "--format", MAIN, "--user", "$http_e_userId")
    imported("json", "--format", JSON, "--map", "messageId=request_id")
    events = {(event["event"], event["properties"].get("path")): event for event in install.delivered()}

    plain = events["combined", "/a"]
    assert plain["properties"] == {
        "remote_addr": "127.0.0.1",
        "request": "GET /a?b=1&c=%20 HTTP/1.0",
        "method": "GET",
        "path": "/a",
        "query": "b=1&c=%20",
        "protocol": "HTTP/1.0",
        "status": 200,
        "body_bytes_sent": 2,
        "http_user_agent": '"é" \\',
    }
    assert plain["context"] == {"ip": "127.0.0.1", "userAgent": '"é" \\', "historical": True}
    assert timedelta() <= datetime.now(UTC) - datetime.fromisoformat(plain["timestamp"]) < timedelta(minutes=10)
    assert plain["anonymousId"] != events["combined", "/retried"]["anonymousId"]
    assert events["main", "/a"]["userId"] == "u7"
    assert events["main", "/a"]["properties"]["http_x_real_ip"] == "2001:db8::1"
    retried = events["main", "/retried"]["properties"]
    assert len(retried["upstream_response_time_list"]) == 2
    assert retried["upstream_response_time"] == pytest.approx(sum(retried["upstream_response_time_list"]))
    assert events["json", "/a"]["messageId"] == events["json", "/a"]["properties"]["request_id"]
    assert events["json", "/a"]["properties"]["http_x_forwarded_for"] == "::1, 10.0.0.2"
    assert events["json", "/retried"]["properties"]["upstream_status_list"] == [502, 200]
    for name in ("combined", "main", "json"):
        assert events[name, "/a"]["properties"]["http_user_agent"] == '"é" \\'
        assert events[name, "/retried"]["properties"]["http_user_agent"] == "caf\\xE9"
        junk = [e["properties"] for e in install.queue() if e["event"] == name and "path" not in e["properties"]]
        assert {(each["status"], each.get("request")) for each in junk} == {
            (400, "\x16\x03\x01\x02\\xFF junk"),
            (400, None),
        }


def test_a_file_adds_nothing_twice_however_it_comes_again(on_each, tmp_path):
    install = on_each().start()
    with Nginx(tmp_path / "nginx", "access_log access.log;") as nginx:
        log = nginx.folder / "access.log"
        sent = nginx.get(*["/same"] * 100)
        run(install, log)
        with log.open("ab") as full_disk:
            full_disk.write(log.read_bytes()[:55])
        assert "may be half written" in run(install, log).stderr
        nginx.get("/fused")
        sent += nginx.get("/same", "/new")
    assert "access.log:101: dead letter" in run(install, log).stderr
    install.settle()  # Streams promise no order, so a later copy could otherwise be the one that is listed.
    content = log.read_bytes()
    (nginx.folder / "access.log.2.gz").write_bytes(gzip.compress(content[:999]) + gzip.compress(content[999:]))
    log.rename(nginx.folder / "access.log.1")
    done = run(install, nginx.folder / "access.log.*", "--state-dir", tmp_path / "nothing known")
    assert done.stdout == "sent 204 events and 2 dead letters from 2 files\n"
    subprocess.run(install.command("import", "-", "--source", "shop"), input=gzip.compress(content), check=True)

    assert paths_in(install) == Counter(sent)
    [dead] = install.dead_letters()
    assert (dead["reason"], dead["event"]["file"], dead["event"]["line"]) == ("unreadable", str(log), 101)
    assert dead["event"]["text"] == content.decode().splitlines()[100]
    assert dead["detail"].startswith("At byte ")


def test_files_that_begin_alike_lose_nothing_and_a_lost_memory_doubles_nothing(on_embedded, tmp_path):
    install = on_embedded().start()
    contents = [["/x", "/y", "/a", "/z"], ["/x", "/y", "/b", "/z"], ["/x", "/c"]]
    files = [write(tmp_path / f"{number}.log", *paths) for number, paths in enumerate(contents)]
    for file in files:
        run(install, file)
    expected = Counter(path for paths in contents for path in paths)
    assert paths_in(install) == expected

    [state] = (install.access.data_dir / "import").glob("*/*")
    for damaged in (b"", bytes(state.stat().st_size)):
        state.write_bytes(damaged)
        run(install, *reversed(files))
    assert "without remembering" in run(install, *files, "--state-dir", files[0]).stderr
    run(install, files[2], "--origin", "web-2")
    assert paths_in(install) == expected + Counter(contents[2])


def test_json_lines_keep_their_values_ids_and_times(on_embedded, tmp_path):
    install = on_embedded().start()
    old = {"timestamp": "2020-01-01T00:00:00.000Z", "sentAt": "2020-01-01T00:00:01Z"}
    own = {"type": "page", "userId": "u", "messageId": "m", "context": {"historical": False, "n": 2**63 + 1}} | old
    bare = {"event": "Paid", "userId": 7, "messageId": None, "timestamp": 1577836800}
    lines = [*map(json.dumps, [own, bare, bare, {"event": "Paid"}, bare | {"timestamp": "soon"}]), "", '{"a": "', "[]"]
    (tmp_path / "events.jsonl").write_text("\ufeff" + "\r\n".join([*lines, ""]))
    (tmp_path / "flat.ndjson").write_text('{"who": "u", "at": "2020-01-01 01:00", "cart": {"n": 1}}\n')
    for _ in range(2):
        run(install, tmp_path / "events.jsonl")
    flat = ["--user", "who", "--event", "Flat", "--map", "timestamp=at", "--time-zone", "Europe/Berlin"]
    run(install, tmp_path / "flat.ndjson", *flat)

    events = sorted(install.delivered(), key=lambda event: event.get("event", ""))
    assert [event.get("event") for event in events] == [None, "Flat", "Paid", "Paid"]
    assert {event["timestamp"] for event in events} == {old["timestamp"]}
    assert (events[0]["messageId"], events[0]["context"]) == ("m", {"historical": True, "n": 2**63 + 1})
    assert events[1]["properties"] == {"cart": {"n": 1}}
    dead = {letter["event"]["line"]: letter["reason"] for letter in install.dead_letters()}
    assert dead == {4: "missing_user", 5: "unreadable", 7: "invalid_json", 8: "not_an_object"}


def test_csv_saved_again_by_a_spreadsheet_gives_the_same_events(on_embedded, tmp_path):
    install = on_embedded().start()
    clean = 'customer,action,time,price,zip,note\nu1,Paid,2020-01-02T03:04:00Z,12.5,01234,"a,\n""b"""\nu2,Paid\n'
    saved = "Orders;;\r\n\r\nCustomer;Action;Time;price;zip;note\r\n;;\r\n"
    saved += 'u1;Paid;2.1.2020 3:04;12,5;01234;"a,\r\n""b"""\r\n'
    (tmp_path / "clean.csv").write_text(clean)
    (tmp_path / "SAVED.CSV").write_bytes(saved.encode("utf-16"))
    mapping = ["--user", "customer", "--map", "event=action"]
    assert "--user names" in run(install, tmp_path / "clean.csv", status=1).stderr
    assert "--time-format" in run(install, tmp_path / "SAVED.CSV", *mapping, status=1).stderr
    run(install, tmp_path / "clean.csv", *mapping)
    run(install, tmp_path / "SAVED.CSV", *mapping, "--time-format", "%d.%m.%Y %H:%M")

    properties = {"price": 12.5, "zip": "01234", "note": 'a,\n"b"'}
    got = [(event["userId"], event["event"], event["timestamp"], event["properties"]) for event in install.delivered()]
    assert got == [("u1", "Paid", "2020-01-02T03:04:00.000Z", properties)] * 2
    [dead] = install.dead_letters()
    assert (dead["event"]["line"], dead["event"]["text"]) == (4, "u2,Paid")


def test_mistakes_stop_early_with_their_cause_and_send_nothing(on_embedded, tmp_path):
    install = on_embedded().start()
    log = write(tmp_path / "access.log", *["/a"] * 50)
    shown = run(install, log, "--format", MAIN, status=1).stderr.splitlines()
    assert "its first 20 lines do not match" in shown[0]
    assert "after $http_user_agent" in shown[1]
    assert shown[3].index("^") == len(shown[2]) - 1

    (tmp_path / "cut.gz").write_bytes(gzip.compress(log.read_bytes())[:20])
    (tmp_path / "sheet.csv").write_bytes(b"PK\3\4...")
    for arguments, cause in [
        ([log, tmp_path / "absent"], "absent: no such file"),
        ([tmp_path / "cut.gz"], "cut short"),
        ([tmp_path / "sheet.csv"], "Excel"),
        ([log, "--format", "%h %l"], "nginx's $variables"),
        ([log, "--user", "cookie_uid"], "there is no `cookie_uid`"),
        ([log, "--map", "colour=status"], "FIELD=NAME"),
        ([log, "--time-zone", "Mars"], "no zone"),
        ([log, "--url", f"http://{install.access.http}", "--write-key", "wrong"], "status 401"),
        ([log, "--url", f"http://{free_address()}", "--timeout", "1s"], "connect"),
    ]:
        assert cause in run(install, *arguments, status=1).stderr
    assert "the configuration has shop" in install.run("import", str(log), "--source", "shoe", status=1).stderr
    assert (install.delivered(), install.dead_letters()) == ([], [])
    assert "0 events and 50 dead letters" in run(install, log, "--format", MAIN, "--force").stdout


def test_a_remote_import_needs_no_configuration_retries_and_draws_a_bar(on_embedded, tmp_path):
    install = on_embedded(access={"limits": {"event_bytes": 4096}}).start()
    log = write(tmp_path / "access.log", "/a", "/b")
    screen, terminal = pty.openpty()
    with FlakyProxy(install.access.http) as proxy:
        command = [ONCELOG, "import", log, "--source", "shop", "--url", proxy.url]
        environment = os.environ | {"ONCELOG_WRITE_KEY": WRITE_KEY, "no_proxy": "*"}
        subprocess.run(command, cwd=tmp_path, env=environment, stderr=terminal, check=True)
    assert b"#] 100%" in os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
    assert set(proxy.stored.values()) == {2}

    run(install, write(log, "/a", "/b", "/" + "x" * 5000, "/" + "x" * 5_000_000, "/c"))
    assert paths_in(install) == Counter(["/a", "/b", "/c"])
    dead = {(letter["reason"], letter["event"]["line"], letter["event"]["cut"]) for letter in install.dead_letters()}
    assert dead == {("too_large", 3, True), ("too_large", 4, True)}


@pytest.mark.skipif(not SAMPLES.is_dir(), reason=f"{SAMPLES} is absent")
def test_the_public_apache_log(on_embedded):
    install = on_embedded().start()
    for _ in range(2):
        assert run(install, SAMPLES).stdout == "sent 9999 events and 1 dead letter from 1 file\n"
    events = install.delivered()
    assert Counter(event["event"] for event in events) == {"$http_request": 9999}
    assert {event["timestamp"][:10] for event in events} == {f"2015-05-{day}" for day in range(17, 21)}
    assert [letter["event"]["line"] for letter in install.dead_letters()] == [8899]
