"""Aggregates as users see them: over HTTP and gRPC, and in their results stream."""

import json
import random
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import duckdb
import pytest
import yaml

from harness.aggregates import ask, rows_of, settle, settled_rows
from harness.client import request
from harness.events import track, tracks
from harness.install import json_lines

VISITS = {
    "name": "visits",
    "flow": "all",
    "by": ["event"],
    "window": "day",
    "values": {"pv": "count", "uv": "distinct(userId)"},
}
DAY = "2026-12-01T00:00:00Z"


def visits(clicks, users):
    return [{"window": DAY, "by": {"event": "Clicked"}, "values": {"pv": clicks, "uv": users}}]


def clicks(count, users):
    return [track(userId=f"u{number % users}") for number in range(count)]


def test_visits_on_the_embedded_log(on_embedded):
    install = on_embedded(aggregates=[VISITS]).start()
    node = install.node("aggregate")
    assert ask(node, "visits").json() == {"rows": []}
    install.send(install.send(clicks(9, 4)))
    settle(node, "visits")
    assert ask(node, "visits").json() == {"rows": visits(9, 4)}
    [listed] = request(node.admin, "/v1/aggregates").json()["aggregates"]
    assert VISITS.items() <= listed.items()

    # A new definition counts the queue again; the old one keeps its state until it is deleted.
    install.configure(aggregates=[VISITS | {"values": {"n": "count"}}])
    install.send(clicks(1, 1))
    assert [row["values"] for row in settled_rows(node, "visits")] == [{"n": 10}]
    install.configure(aggregates=[VISITS])
    assert settled_rows(node, "visits") == visits(10, 4)
    install.configure(aggregates=[VISITS | {"values": {"n": "count"}}])
    removal = request(node.admin, "/v1/aggregates/visits/unused", method="DELETE")
    assert removal.json() == {"removed": [listed["version"]]}
    assert not [task for task in install.watermarks() if listed["version"] in task]
    install.configure(aggregates=[VISITS])
    assert settled_rows(node, "visits") == visits(10, 4)
    install.run("audit")


def test_a_number_is_one_value_however_it_is_written(on_embedded):
    install = on_embedded(aggregates=[VISITS | {"values": {"n": "distinct(properties.id)"}}]).start()
    install.send([track(properties={"id": value}) for value in (7, 7.0, "7", 7.5)])
    assert [row["values"] for row in settled_rows(install.node("aggregate"), "visits")] == [{"n": 2}]


def test_any_copy_on_kafka_gives_the_whole_answer(on_kafka):
    install = on_kafka(aggregates=[VISITS])
    first, second = install.add("aggregate"), install.add("aggregate")
    install.start()
    sent = install.send(clicks(9, 4))
    assert settled_rows(first, "visits") == settled_rows(second, "visits") == visits(9, 4)

    install.send(sent + clicks(6, 6))
    first.kill()
    assert settled_rows(second, "visits") == visits(15, 6)
    *_, result = json_lines(install.kafka.kcat(install.topic("results.visits")))
    assert visits(15, 6)[0].items() <= result.items()

    # Neither a disk nor anything that retention deletes is needed.
    assert second.stop() == 0
    for stream in ("queue.all", "results.visits"):
        install.kafka.delete_records(install.topic(stream))
    shutil.rmtree(first.data_dir)
    first.start()
    install.send(clicks(7, 7))
    assert settled_rows(first, "visits") == visits(22, 7)


def orders(count):
    rng = random.Random(7)
    start = datetime(2026, 10, 24, tzinfo=UTC)  # Berlin's clocks go back the next day.
    amounts = [lambda: rng.randint(-5000, 90_000) / 100] * 8 + [lambda: 2**63 + rng.randint(0, 9), lambda: "12.50"]
    amounts += [lambda: None, lambda: "n/a"]
    return [
        track(
            "Order",
            userId=f"u{int(rng.paretovariate(0.5)) % 500}",
            timestamp=(start + timedelta(seconds=rng.randrange(3 * 86_400))).isoformat(),
            properties={"amount": rng.choice(amounts)(), "shop": rng.choice(["a", "b", 'ü"', None]), "n": number},
        )
        for number in range(count)
    ]


def test_each_function_matches_duckdb_through_resends_and_kills(on_embedded):
    amount = "properties.amount"
    values = {name: f"{name}({amount})" for name in ("count", "sum", "min", "max", "mean", "p90")}
    values |= {"n": "count", "users": "distinct($user)", "about": "approx_distinct($user)", "top": "top3(userId)"}
    definition = {"name": "orders", "flow": "all", "where": "properties.n >= 10", "by": ["properties.shop"]}
    definition |= {"window": "day", "time_zone": "Europe/Berlin", "values": values, "partitions": 3, "refresh": "20ms"}
    everything = {"name": "ids", "flow": "all", "values": {"ids": "distinct(messageId)"}}
    install = on_embedded(aggregates=[definition, everything]).start()
    node, events = install.node("aggregate"), orders(3000)
    for step in range(3):
        install.send(events[max(step - 1, 0) * 1000 : (step + 1) * 1000])
        node.wait_until(
            lambda step=step: any(row["values"]["n"] > 50 * step for row in rows_of(node, "orders")), "rows"
        )
        node.kill()
        if step == 1:
            shutil.rmtree(node.data_dir / "aggregate")
        node.start()

    assert settled_rows(node, "ids")[0]["values"] == {"ids": len(events)}
    database = duckdb.connect()
    database.execute("set timezone = 'Europe/Berlin'")
    database.execute("create table sent as select unnest(from_json(?, '[\"json\"]')) as e", [json.dumps(events)])
    expected = database.execute("""
        with typed as (
            select date_trunc('day', (e->>'timestamp')::timestamptz) as day,
                e->>'$.properties.shop' as shop, e->>'userId' as buyer, e->>'$.properties.amount' as written,
                try_cast(e->>'$.properties.amount' as decimal(38, 2)) as amount
            from sent where (e->>'$.properties.n')::int >= 10)
        select epoch(day), shop, count(*), count(written), sum(amount), min(amount), max(amount), count(distinct buyer),
            histogram(buyer), avg(amount), quantile_disc(amount, 0.9)
        from typed group by all""").fetchall()
    found = {
        (datetime.fromisoformat(row["window"]).timestamp(), row["by"]["properties.shop"]): row["values"]
        for row in settled_rows(node, "orders")
    }
    assert len(found) == len(expected) == 16
    for day, shop, *exact, buyers, mean, p90 in expected:
        row = found[day, shop]
        assert [row[name] for name in ("n", "count", "sum", "min", "max", "users")] == exact
        leaders = sorted(buyers.items(), key=lambda buyer: (-buyer[1], buyer[0]))[:3]
        assert [(leader["value"], leader["count"]) for leader in row["top"]] == leaders
        assert float(row["mean"]) == pytest.approx(mean)
        assert Decimal(row["p90"]) == pytest.approx(p90, rel=Decimal("0.005"))
        assert row["about"] == pytest.approx(len(buyers), rel=0.03, abs=1)


def test_queries_choose_order_and_page_rows(on_embedded):
    pages = {
        "name": "pages",
        "flow": "all",
        "by": ["event", "properties.n"],
        "window": "hour",
        "values": {"n": "count"},
    }
    install = on_embedded(aggregates=[pages, {"name": "total", "flow": "all", "values": {"n": "count"}}]).start()
    node = install.node("aggregate")
    hours = ["2015-05-17T10:00:00Z", "2015-05-17T11:00:00Z", "2015-05-18T00:00:00Z", "2100-01-01T00:00:00Z"]
    keys = [(hour, name, n) for hour in hours for name in ("a", "a b") for n in (1, 2)]
    install.send([track(name, timestamp=hour, properties={"n": n}) for hour, name, n in keys + keys[5:6]])
    assert settled_rows(node, "total") == [{"window": None, "by": {}, "values": {"n": 17}}]
    settle(node, "pages")

    def found(parameters):
        return [(row["window"], *row["by"].values()) for row in rows_of(node, "pages", parameters)]

    assert found({}) == found({"limit": 3}) == keys
    assert found({"from": "2015-05-17T13:00:00+02:00", "to": "2015-05-18"}) == keys[4:8]
    assert found({"window": "2015-05-17T10:59:00Z", "by.event": "a"}) == keys[:2]
    assert found({"by.properties.n": 2, "last": 2}) == keys[5:12:2]
    assert found({"window": "latest"}) == keys[8:12]
    assert found({"window": "current"}) == []
    assert found({"sort": "-n", "limit": 2}) == [keys[5], keys[0]]
    for parameter in ("from", "by.nothing", "sort", "limit", "after", "wait", "colour"):
        refusal = ask(node, "pages", {parameter: "x"})
        assert (refusal.status, refusal.json()["message"].partition(":")[0]) == (400, parameter)
    assert ask(node, "other").status == 404


def test_changes_are_watched_over_http_and_grpc(on_embedded):
    install = on_embedded(aggregates=[VISITS], admin={"token": "e" * 32, "read_token": "r" * 32}).start()
    node, bearer = install.node("aggregate"), "Bearer " + "r" * 32
    assert ask(node, "visits").status == 401
    known = {"Authorization": bearer, "If-None-Match": ask(node, "visits", Authorization=bearer).headers["ETag"]}
    assert ask(node, "visits", {"wait": "200ms"}, **known).status == 304

    def grpcurl(method, *options):
        query = json.dumps({"name": "visits", "sort": "-pv", "limit": 1})
        target = [yaml.safe_load(node.config_file.read_text())["admin"]["grpc"], f"oncelog.v1.Aggregates/{method}"]
        return ["grpcurl", "-plaintext", "-max-time", "120", "-d", query, *options, *target]

    def next_message(lines):
        text = ""
        for line in lines:
            text += line
            if line.rstrip() in ("}", "{}"):
                break
        return json.loads(text)

    assert "Unauthenticated" in subprocess.run(grpcurl("Query"), capture_output=True, text=True).stderr
    allowed = ("-H", f"authorization: {bearer}")
    with subprocess.Popen(grpcurl("Watch", *allowed), stdout=subprocess.PIPE, text=True) as watch:
        try:
            assert "rows" not in next_message(watch.stdout)
            with ThreadPoolExecutor(1) as pool:
                held = pool.submit(ask, node, "visits", {"wait": "50s"}, **known)
                install.send(clicks(1, 1))
                assert held.result().json() == {"rows": visits(1, 1)}
            first = next_message(watch.stdout)
            install.send(tracks(2, "Paid"))
            second = next_message(watch.stdout)
        finally:
            watch.kill()
    assert first["rows"][0]["window"] == DAY
    assert second["removed"] == [first["rows"][0]["key"]]
    assert second["rows"][0]["by"]["event"]["text"] == "Paid"
    assert second["rows"][0]["values"]["pv"] == {"json": "2", "number": 2}
    answer = json.loads(subprocess.run(grpcurl("Query", *allowed), capture_output=True, check=True).stdout)
    assert answer["rows"] == second["rows"]


def test_an_old_window_expires(on_embedded):
    install = on_embedded(aggregates=[VISITS]).start()
    node = install.node("aggregate")
    install.send(clicks(3, 3))
    assert settled_rows(node, "visits") == visits(3, 3)
    install.configure(aggregates=[VISITS | {"keep": "1s"}])
    node.wait_until(lambda: not rows_of(node, "visits"), "the window to expire")
    install.send(clicks(2, 2))
    assert settled_rows(node, "visits") == []
    node.wait_until(lambda: node.metric("oncelog_aggregate_events_total", outcome="expired") == 2, "the count")
