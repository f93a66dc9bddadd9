"""The configurations in examples/aggregates, against DuckDB over the same events."""

import gzip
import json
import subprocess
import sys
from datetime import datetime

import duckdb
import pytest
import yaml

from harness import ROOT
from harness.aggregates import rows_of, settled_rows

EXAMPLES = ROOT / "examples/aggregates"
ACCESS_LOG = ROOT.parent / "shared/data/access-logs/apache_logs.log.gz"
CRAWLERS = ROOT / "libs/steps/rules/node_modules/crawler-user-agents/crawler-user-agents.json"


@pytest.fixture
def start_example(on_embedded, monkeypatch):
    monkeypatch.chdir(ROOT)
    return lambda name: on_embedded(**yaml.safe_load((EXAMPLES / name).read_text())).start()


@pytest.fixture
def database():
    with duckdb.connect() as connection:
        connection.execute("set timezone = 'UTC'; set threads = 1")
        yield connection


def made_events(kind, folder):
    file = folder / f"{kind}.jsonl"
    file.write_bytes(subprocess.check_output([sys.executable, EXAMPLES / "make_events.py", kind]))
    return file


def import_through_kills(install, file):
    """Sends it all twice. Kills strike with events on their way, and once the first rows show."""
    [source], [aggregate] = install.settings["sources"], install.settings["aggregates"]
    node = install.node("aggregate")
    for attempt in ("first", "second"):
        install.run("import", str(file), "--source", source["name"], "--state-dir", str(install.folder / attempt))
        node.kill()
        node.start()
        node.wait_until(lambda: rows_of(node, aggregate["name"]), "the first rows")
        node.kill()
        node.start()
    return settled_rows(node, aggregate["name"])


def keyed(rows, *values):
    return {
        (datetime.fromisoformat(row["window"]).timestamp(), *row["by"].values()): tuple(map(row["values"].get, values))
        for row in rows
    }


def expected(result, key_columns):
    return {row[:key_columns]: row[key_columns:] for row in result.fetchall()}


@pytest.mark.skipif(not ACCESS_LOG.exists(), reason=f"{ACCESS_LOG} is absent")
def test_page_views(start_example, database):
    found = keyed(import_through_kills(start_example("page-views.yaml"), ACCESS_LOG), "pv", "uv")

    database.execute(
        r"""create table requests as select unnest(regexp_extract(
            line,
            '^(\S+) \S+ \S+ \[(.*?)\] "(\S+) ([^ ?]*)\S* \S+" (\d+) \S+ ".*" "(.*)"$',
            ['address', 'time', 'method', 'path', 'status', 'agent']))
        from unnest(string_split(?, chr(10))) as lines(line)""",
        [gzip.decompress(ACCESS_LOG.read_bytes()).decode()],
    )
    bots = "|".join(f"(?:{crawler['pattern']})" for crawler in json.loads(CRAWLERS.read_text()))
    pages = database.execute(
        r"""with agents as (select distinct agent from requests)
        select epoch(date_trunc('hour', strptime(time, '%d/%b/%Y:%H:%M:%S %z'))), path,
            count(*), count(distinct (address, agent))
        from requests
        where method = 'GET' and status in ('200', '304')
            and not regexp_matches(lower(path), '\.(css|js|png|jpe?g|gif|ico|svg|ttf|woff2?)$')
            and agent in (select agent from agents where not regexp_matches(agent, ?))
        group by all""",
        [bots],
    )
    assert found == expected(pages, 2)
    assert len(found) > 1000


def test_seller_sales(start_example, database, tmp_path):
    install, file = start_example("seller-sales.yaml"), made_events("orders", tmp_path)
    rows = import_through_kills(install, file)

    database.execute("set timezone = 'Asia/Shanghai'")
    database.execute(
        """create table sales as
        select epoch(date_trunc('day', timestamp::timestamptz)) as day, userId, properties.total, name, seller
        from read_json(?, columns = {
            userId: varchar, timestamp: varchar, properties: 'struct(shopId int, total decimal(10, 2))'})
        left join read_csv(?) on id = properties.shopId""",
        [str(file), str(EXAMPLES / "shops.csv")],
    )
    sales = database.execute("select day, seller, count(*), sum(total), count(distinct userId) from sales group by all")
    assert keyed(rows, "orders", "revenue", "buyers") == expected(sales, 2)
    best = database.execute("""
        select day, seller, coalesce(list({value: name, count: n} order by n desc, name) filter (name not null), [])[:2]
        from (select day, seller, name, count(*) as n from sales group by all) group by all""")
    assert keyed(rows, "best_shops") == expected(best, 2)

    def today_agrees():
        today = rows_of(install.node("aggregate"), "seller_sales", {"window": "current", "by.shop.seller": "s1"})
        so_far = """select day, seller, sum(total) from sales
            where day = epoch(current_date::timestamptz) and seller = 's1' group by all"""
        return keyed(today, "revenue") == expected(database.execute(so_far), 2)

    install.node("aggregate").wait_until(today_agrees, "today's row")  # Midnight may pass between the two.


def test_profile_views(start_example, database, tmp_path):
    install, file = start_example("profile-views.yaml"), made_events("profiles", tmp_path)
    # One request is received at one time, so these views get the edits that follow them, however slow the machine.
    events = [json.loads(line) for line in file.read_text().splitlines()]
    edits = [event for event in events if event["type"] == "identify"]
    install.send([event for event in events[:500] if event not in edits] + edits)
    import_through_kills(install, file)

    database.execute(
        """create table events as from read_json(?, columns = {type: varchar, userId: varchar, timestamp: timestamptz,
            properties: 'struct(profileId varchar)', traits: 'struct(title varchar)'})""",
        [str(file)],
    )
    viewers = """
        select epoch((current_date - 89)::timestamptz), views.properties.profileId, edits.traits.title,
            count(*), count(distinct views.userId)
        from (from events where type = 'track') as views
        asof left join (from events where type = 'identify') as edits
            on views.userId = edits.userId and views.timestamp >= edits.timestamp
        where views.timestamp >= current_date - 89
        group by all"""
    node = install.node("aggregate")

    def agree():
        found = keyed(rows_of(node, "profile_viewers"), "views", "viewers")
        return len(found) > 50 and found == expected(database.execute(viewers), 3)

    node.wait_until(agree, "the rows of DuckDB")  # They differ for a moment if midnight passes.
