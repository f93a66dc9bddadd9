"""Look-ups in a real PostgreSQL server."""

import json
import socket

import pytest

from harness.events import track
from harness.install import ALL
from harness.postgres import PASSWORD, Postgres
from harness.steps import check, preview
from harness.waiting import wait_until

ODD_KEYS = ["'; DROP TABLE shops; --", 'a","b', "NULL", "back\\slash", " {é} "]


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        server.sql(
            """
            CREATE TABLE shops (id bigint PRIMARY KEY, name text, extra json);
            INSERT INTO shops SELECT n, 'shop ' || n FROM generate_series(1, 3000) n;
            INSERT INTO shops VALUES (9007199254740993, 'big', E'{"n":\\n 9007199254740993}');
            CREATE SCHEMA "My Data";
            CREATE TABLE "My Data"."Odd""Name" ("The Key" varchar(40), place int);
            CREATE VIEW twice AS SELECT id % 2 AS id, name FROM shops WHERE id < 4;
            CREATE VIEW broken AS SELECT id, 1 / (id - id) AS ratio FROM shops;
            CREATE VIEW slow AS SELECT id, pg_sleep(600)::text AS nap FROM shops;
            """
            + "".join(
                f'INSERT INTO "My Data"."Odd""Name" VALUES ($k${key}$k$, {place});'
                for place, key in enumerate(ODD_KEYS)
            )
        )
        yield server


def lookup(url, **more):
    settings = {"postgres": url, "table": "shops", "key": "properties.shop", "column": "id", "into": "shop"}
    return {"lookup": settings | more}


def orders(keys):
    return [track(properties={"shop": key}) for key in keys]


def complaint(folder, step):
    (folder / "events.jsonl").write_text(json.dumps(orders([1])))
    return check(folder, [{"name": "f", "steps": [step]}], "--flow", "f", "--events", "events.jsonl", status=1).stderr


def test_rows_keep_their_types_and_a_key_of_another_type_harms_no_other(postgres, tmp_path):
    keys = [7.0, "7", "abc", 9007199254740993, 10**30, 0, "nul\0", 1.5, None]
    records = preview(tmp_path, [lookup(postgres.url)], orders(keys)).records
    seven, big = {"name": "shop 7", "extra": None}, {"name": "big", "extra": {"n": 9007199254740993}}
    assert [record.get("shop") for record in records] == [seven, seven, None, big, *[None] * 5]


def test_keys_and_names_stay_text(postgres, tmp_path):
    step = lookup(postgres.url, table='My Data.Odd"Name', column="The Key", columns=["place"])
    records = preview(tmp_path, [step], orders([*ODD_KEYS, "a"])).records
    assert [record.get("shop") for record in records] == [*({"place": n} for n in range(len(ODD_KEYS))), None]


def test_a_key_with_rows_that_differ_is_a_dead_letter(postgres, tmp_path):
    result = preview(tmp_path, [lookup(postgres.url, table="twice")], orders([0, 1]))
    assert ([record["shop"] for record in result.records], result.reasons) == ([{"name": "shop 2"}], ["lookup_failed"])


@pytest.mark.parametrize(
    ("table", "cause"), [("broken", "SQLSTATE 22012"), ("absent", "does not exist"), ("slow", "time")]
)
def test_a_query_that_fails_is_never_an_empty_value(postgres, tmp_path, table, cause):
    timeout = "1s" if table == "slow" else "1m"
    assert cause in complaint(tmp_path, lookup(postgres.url, table=table, timeout=timeout))


def test_a_silent_server_times_out_and_no_message_has_the_password(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://tester:{PASSWORD}@127.0.0.1:{silent.getsockname()[1]}/postgres"
        timed_out = complaint(tmp_path, lookup(url, timeout="1s"))
    malformed = complaint(tmp_path, lookup(f"postgresql://tester:{PASSWORD}@[127.0.0.1"))
    assert "timeout expired" in timed_out
    assert "must be like postgresql://" in malformed
    assert PASSWORD not in timed_out + malformed


def test_queries_are_batched_and_cached_and_the_flow_waits_out_an_outage(postgres, on_embedded):
    install = on_embedded(flows=[ALL, {"name": "rich", "steps": [lookup(postgres.url, timeout="1m")]}]).start()

    def metric(name):
        install.settle("rich")
        return install.access.metric(f"oncelog_lookup_{name}_total", flow="rich")

    sent = install.send(orders(range(1, 1001)))
    assert metric("queries") < 100
    misses = metric("cache_misses")
    sent += install.send(orders(range(1, 1001)))
    assert metric("cache_misses") == misses

    postgres.stop()
    try:
        sent += install.send(orders(range(1001, 1101)))
        wait_until(lambda: "looking up shops in PostgreSQL" in install.access.log(), "the flow to report the outage")
        assert len(install.delivered("all")) == len(sent)
        assert len(install.queue("rich")) == 2000
    finally:
        postgres.start()
    names = sorted((record["messageId"], record["shop"]["name"]) for record in install.delivered("rich"))
    assert names == sorted((event["messageId"], f"shop {event['properties']['shop']}") for event in sent)
    assert PASSWORD not in install.access.log()


def test_a_changed_row_shows_once_its_cached_copy_has_expired(postgres, on_embedded):
    install = on_embedded(flows=[{"name": "all", "steps": [lookup(postgres.url, cache_for="200ms")]}]).start()

    def names():
        install.send(orders([5000]))
        return [record.get("shop", {}).get("name") for record in install.delivered()]

    assert names() == [None]
    postgres.sql("INSERT INTO shops VALUES (5000, 'new')")
    wait_until(lambda: "new" in names(), "the new row")
