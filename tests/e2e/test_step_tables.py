"""Look-ups in CSV, Parquet and MaxMind files."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness.events import track
from harness.steps import check, preview, write_maxmind
from harness.waiting import wait_until


def lookup(file, **more):
    return {"lookup": {"file": str(file), "key": "properties.shop", "column": "id", "into": "shop"} | more}


def orders(*shops):
    return [track(properties={"shop": shop}) for shop in shops]


def shops(folder, step, *keys):
    return [record.get("shop") for record in preview(folder, [step], orders(*keys)).records]


@pytest.mark.parametrize(
    "content",
    [
        b'id,name,zip\n7,"Caf\xc3\xa9, ""A""",01234\n8,B,\n8,B,\n',
        '\ufeffShops of May;;\r\n\r\n ID ;name;zip\r\n7;"Café, ""A""";01234\r\n;;\r\n8;B;'.encode(),
        'id\tname\tzip\r\n7\t"Café, ""A"""\t01234\r\n8\tB\t\r\n'.encode("utf-16"),
    ],
    ids=["clean", "spreadsheet", "utf16"],
)
def test_a_csv_file_as_people_save_it(tmp_path, content):
    (tmp_path / "shops.csv").write_bytes(content)
    cafe = {"name": 'Café, "A"', "zip": "01234"}
    assert shops(tmp_path, lookup("shops.csv"), 7, "7", 8, 9, None) == [
        cafe,
        cafe,
        {"name": "B", "zip": None},
        None,
        None,
    ]
    assert shops(tmp_path, lookup("shops.csv", columns=["Zip", "id"]), 7) == [{"Zip": "01234", "id": "7"}]


@pytest.mark.parametrize(
    "content",
    [
        "Shop\nMay 2026\nshop;name\n1234;A\n",
        "Shop,,\nname,shop,\nA,1234,\n",
        "Report,Shops\nShop,All\n\nname,shop\nA,1234\n",
        "shop,name\n\nSHOP,shop\n1234,A\n",
        "shop,name\n1.0,B\n1.00,C\n1234,A\n",
        'name, shop\n"A", "1234"\n',
        *(f"shop,name\n{key},A\n" for key in ('"1234 "', "1234\u00a0", '"1,234"', '"1,234.00"', '="1234"')),
        *(f"shop;name\n{key};A\n" for key in ("1234,0", "1.234", "1\u202f234,00")),
    ],
)
def test_titles_and_a_spreadsheets_formats_hide_no_row(tmp_path, content):
    (tmp_path / "t.csv").write_text(content)
    assert shops(tmp_path, lookup("t.csv", column="shop"), 1234, 1) == [{"name": "A"}, None]


def test_a_parquet_key_of_any_type_of_number_is_found_or_refused(tmp_path):
    for keys in (pa.array([0, 10**7], pa.float32()), pa.array([Decimal(0), Decimal(10**7)], pa.decimal128(38, 9))):
        pq.write_table(pa.table({"id": keys, "n": [1, 2]}), tmp_path / "t.parquet")
        assert shops(tmp_path, lookup("t.parquet"), 0, 10**7) == [{"n": 1}, {"n": 2}]
    pq.write_table(pa.table({"id": [1234567890123456789.0]}), tmp_path / "t.parquet")
    complaint = check(tmp_path, [{"name": "f", "steps": [lookup("t.parquet")]}], status=1).stderr
    assert "row 1: its key is a floating-point number too large" in complaint


def test_a_whole_number_is_found_with_or_without_a_zero_fraction(tmp_path):
    (tmp_path / "t.csv").write_text("id,n\n7.0,a\n8,b\n1,c\n1.0,d\nv2.0,e\n")
    found = shops(tmp_path, lookup("t.csv"), 7, "7.00", 8.0, 1, "1.0", 70, "v2")
    assert [row and row["n"] for row in found] == ["a", "a", "b", "c", "d", None, None]


def test_a_long_whole_number_is_found_though_a_double_has_held_it(tmp_path):
    pq.write_table(pa.table({"id": [123456789012.0, None, 0.5], "n": ["a", "b", "c"]}), tmp_path / "t.parquet")
    assert shops(tmp_path, lookup("t.parquet"), 123456789012, 0.5) == [{"n": "a"}, {"n": "c"}]
    (tmp_path / "t.csv").write_text("id,n\n12345678,a\n")
    events = [f'{{"event":"E","userId":"u","properties":{{"shop":{key}}}}}' for key in ("1.2345678E7", '"12345678e0"')]
    assert [r.get("shop") for r in preview(tmp_path, [lookup("t.csv")], events).records] == [{"n": "a"}, None]


def test_a_parquet_file_keeps_its_types(tmp_path):
    columns = {
        "id": pa.array([2**63 + 1, 8, None], pa.uint64()),
        "name": pa.array(['"é"', None, "no key"]).dictionary_encode(),
        "score": [0.1, float("nan"), 1],
        "price": [Decimal("12.50"), None, None],
        "open": [True, False, None],
        "since": [date(2020, 2, 29), None, None],
        "seen": [datetime(2026, 12, 1, 11, 0, 0, 5000, UTC), None, None],
        "staff": [[{"n": 1}, None], [], None],
    }
    pq.write_table(pa.table(columns), tmp_path / "shops.parquet", row_group_size=1)
    first = {"name": '"é"', "score": 0.1, "price": 12.5, "open": True, "since": "2020-02-29"}
    first |= {"seen": "2026-12-01T11:00:00.005Z", "staff": [{"n": 1}, None]}
    second = dict.fromkeys(first) | {"open": False, "staff": []}
    assert shops(tmp_path, lookup("shops.parquet"), 2**63 + 1, "8", 2**63) == [first, second, None]


@pytest.mark.parametrize(
    ("name", "content", "more", "message"),
    [
        ("t.csv", "id,name\n7,A\n7,B\n", {}, "line 3: an earlier row has the same key"),
        ("t.csv", "id,name\n7,A,B\n", {}, "line 2: it has 3 cells"),
        ("t.csv", "id,name\n7,A\n", {"columns": ["city"]}, "no column `city`, only id, name"),
        ("t.csv", "id,name\n1.23457E+11,A\n", {}, "line 2: its key has an exponent"),
        ("t.csv", "code,name\n7,A\n", {}, "id"),
        ("t.parquet", "PAR1 and no more", {}, "Parquet"),
        ("t.csv", "\n", {}, "it is empty"),
        ("absent.csv", None, {}, "No such file"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_with_the_cause(tmp_path, name, content, more, message):
    if content:
        (tmp_path / name).write_text(content)
    complaint = check(tmp_path, [{"name": "f", "steps": [lookup(name, **more)]}], status=1).stderr
    assert message in complaint.partition(f"flow f: steps[0]: the table {name}: ")[2]


BERLIN = {
    "continent": {"code": "EU"},
    "country": {"iso_code": "DE"},
    "subdivisions": [{"iso_code": "BE"}],
    "city": {"names": {"de": "Berlin (Stadt)", "en": "Berlin"}},
    "location": {"latitude": 52.5196, "longitude": 13.4069, "time_zone": "Europe/Berlin"},
}


def test_geo_reads_a_maxmind_database(tmp_path):
    network = {"autonomous_system_number": 64500, "autonomous_system_organization": "Example"}
    write_maxmind(tmp_path / "geo.mmdb", {"192.0.2.0/24": BERLIN, "2001:db8::/32": network})
    events = [track(context={"ip": ip}) for ip in ["192.0.2.9", "::ffff:192.0.2.9", "2001:db8::1", "198.51.100.1", "x"]]
    berlin = {"continent": "EU", "country": "DE", "region": "BE", "city": "Berlin"}
    berlin |= {"latitude": 52.5196, "longitude": 13.4069, "timeZone": "Europe/Berlin"}
    records = preview(tmp_path, [{"geo": {"database": "geo.mmdb"}}], events).records
    assert [r.get("geo") for r in records] == [berlin, berlin, {"asn": 64500, "organization": "Example"}, None, None]


def test_a_changed_file_is_reloaded_and_a_half_written_one_is_not(on_embedded, tmp_path):
    table, database = tmp_path / "shops.csv", tmp_path / "geo.mmdb"
    table.write_text("id,name\n7,Old\n")
    write_maxmind(database, {"192.0.2.0/24": BERLIN})
    install = on_embedded(
        flows=[{"name": "all", "steps": [lookup(table), {"geo": {"database": str(database)}}]}]
    ).start()

    def probe():
        (sent,) = install.send([track(properties={"shop": 7}, context={"ip": "192.0.2.1"})])
        record = next(record for record in install.delivered() if record["messageId"] == sent["messageId"])
        return record["shop"]["name"], record["geo"]["country"]

    def valid():
        return install.access.metric("oncelog_table_valid", flow="all")

    assert probe() == ("Old", "DE")
    table.write_text("id,name\n7,Ne")
    database.write_bytes(database.read_bytes()[:100])
    wait_until(lambda: probe() and valid() == 0, "both files to be refused")
    assert "half written" in install.access.log()
    table.write_text("id,name\n7,New\n")
    write_maxmind(database, {"192.0.2.0/24": {"country": {"iso_code": "FR"}}})
    wait_until(lambda: probe() == ("New", "FR"), "the new tables")
    assert valid() == 2
    assert {record["shop"]["name"] for record in install.queue()} == {"Old", "New"}
