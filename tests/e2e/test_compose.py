"""docker-compose.yml: its own commands, environment and files, as local processes."""

import contextlib

import pytest
import yaml

from harness import ROOT
from harness.client import request
from harness.compose import Stack, read_services
from harness.install import json_lines
from harness.kafka import Cluster
from harness.prometheus import Prometheus, alerts, metric_names, panel_queries
from harness.strategy import Subscriber
from harness.waiting import wait_until

SERVICES = ("access", "fanout", "flow", "filter", "strategy", "monitor", "archive", "aggregate", "console")
CONFIG = ROOT / "deploy/compose/oncelog/oncelog.yaml"


def test_ports_are_on_loopback_and_grafana_is_provisioned():
    services = read_services()
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}
    assert [name for name, service in services.items() if "test" not in service["healthcheck"]] == ["demo"]
    assert {name: service["profiles"] for name, service in services.items() if "profiles" in service} == {
        "demo": ["demo"]
    }

    mounted = {volume["target"]: ROOT / volume["source"] for volume in services["grafana"]["volumes"]}

    def provisioned(kind):
        [file] = mounted[f"/etc/grafana/provisioning/{kind}"].iterdir()
        return yaml.safe_load(file.read_text())

    assert provisioned("datasources")["datasources"][0]["url"] == "http://prometheus:9090"
    assert (mounted[provisioned("dashboards")["providers"][0]["options"]["path"]] / "promise.json").exists()


def use_every_feature(stack):
    """Some metrics appear only with a feature or a fault. This edits the file as a user would, and it reloads."""
    config = yaml.safe_load(CONFIG.read_text())
    config["strategy"]["push"] = [{"name": "absent", "address": "demo:9000", "attempts": 1}]
    config["monitor"] = {"alerts": {"window": "200ms", "min_events": 1}, "grey": [{"name": "half", "percent": 50}]}
    config["flows"][0]["webhook"] = {"url": "http://demo:9000/"}
    config["flows"][0]["steps"] = [{"lookup": {"file": "users.csv", "key": "userId", "column": "id", "into": "user"}}]
    config["sources"][0] |= {"rate_limit": 50, "burst": 60}
    for name in SERVICES:
        stack[name].write("/etc/oncelog/users.csv", "id,plan\nuser-1,gold\n")
        stack[name].write("/etc/oncelog/oncelog.yaml", yaml.safe_dump(config))
    catalog = {"events": [{"name": "Order Completed", "schema": {"required": ["currency"]}}]}
    stack["console"].write("/etc/oncelog/catalog.yaml", yaml.safe_dump(catalog))
    stack["console"].output("oncelog", "catalog", "apply", "catalog.yaml")


def eventually_none(find_faults):
    with contextlib.suppress(TimeoutError):
        wait_until(lambda: not find_faults(), "the metrics", 120)
    assert find_faults() == []


def assert_queries_work(prometheus):
    panels = list(panel_queries())
    queries = [query for query, _ in panels] + [alert["expr"] for alert in alerts()]
    named = {name for query in queries for name in metric_names(query)}
    eventually_none(lambda: sorted(named - set(prometheus.api("label/__name__/values"))))

    def is_drawn(query, legend):
        return any(legend <= labels.keys() for labels in prometheus.labels(query))

    eventually_none(lambda: [query for query, legend in panels if not is_drawn(query, legend)])
    for alert in alerts():
        prometheus.labels(alert["expr"])
    loaded = [rule["name"] for group in prometheus.api("rules")["groups"] for rule in group["rules"]]
    assert sorted(loaded) == sorted(alert["alert"] for alert in alerts())
    assert sorted(labels["component"] for labels in prometheus.labels("up == 1")) == sorted(SERVICES)


@pytest.mark.timeout(900)
def test_the_stack_delivers_and_every_query_finds_its_metrics(tmp_path):
    with Stack(tmp_path) as stack:
        assert set(stack.services) == {*SERVICES, "kafka", "demo", "prometheus", "grafana"}
        stack.up("kafka")
        stack.up(*SERVICES, "prometheus")
        access = stack["access"]
        access.output("oncelog", "verify")

        use_every_feature(stack)
        subscriber = Subscriber(stack.published(8082), token=access.environment["STRATEGY_TOKEN"])
        stack.up("demo")
        assert_queries_work(Prometheus(stack.published(9090)))
        subscriber.close()
        stack["demo"].kill()
        assert subscriber.events

        orders = list(json_lines(Cluster(stack.published(9092)).kcat("oncelog.queue.orders")))
        assert {order["event"] for order in orders} == {"Order Completed"}
        assert len({order["messageId"] for order in orders}) == len(orders)
        access.output("oncelog", "audit")

        reader = {"Authorization": f"Bearer {access.environment['READ_TOKEN']}"}
        wait_until(
            lambda: request(stack.published(8092), "/v1/aggregates/visits", headers=reader).json()["rows"], "rows"
        )
        assert "<html" in request(stack.published(8090), "/").text
        assert stack["archive"].stop() == 0
        assert list(stack["archive"].path("/srv/archive").glob("date=*/hour=*/*.parquet"))
        assert list((tmp_path / "read-only").iterdir()) == []
