"""The Helm chart: on a real API server, and its pods against a broker that demands SASL/SCRAM over TLS."""

import os
import re
import signal
import subprocess

import orjson
import pytest
import yaml

from harness import ONCELOG
from harness.balanced import BalancedSenders
from harness.certificate import self_signed
from harness.client import request
from harness.containers import Network
from harness.events import assert_once
from harness.install import json_lines
from harness.kubernetes import ApiServer, Pod, helm, pod_templates, render
from harness.node import merged
from harness.secure_kafka import SecureBroker
from harness.waiting import wait_until

AWKWARD_FLOWS = ["a_b", "a-b", "1st_", "x" * 63, "x" * 62 + "y", "no"]
WITH_EVERY_SERVICE = {
    "config": {
        "flows": [{"name": "all"}, {"name": "orders", "events": ["Order *"]}],
        "archive": {"flow": "all", "uri": "/srv/archive"},
        "aggregates": [{"name": "visits", "flow": "all", "window": "day", "values": {"pv": "count"}}],
    },
    "archive": {"claim": "archive"},
    "kafka": {
        "bootstrapServers": "kafka:9093",
        "sasl": {"mechanism": "SCRAM-SHA-512", "secret": "login"},
        "tls": {"enabled": True, "caSecret": "authority"},
    },
}
WITH_EVERY_OPTION = merged(
    WITH_EVERY_SERVICE,
    {
        "config": {
            "flows": [{"name": name} for name in ["all", *AWKWARD_FLOWS]],
            "access": {"disk_cap": 20_000_000_000},
            "strategy": {"push": [{"name": "ranker", "address": "ranker:9000"}]},
        },
        "image": {"pullSecrets": ["registry"]},
        "kafka": {"tls": {"clientSecret": "client"}},
        "defaults": {"nodeSelector": {"disk": "ssd"}, "tolerations": [{"key": "events", "operator": "Exists"}]},
        "flow": {"autoscaling": {"enabled": True}},
        "flowOverrides": {"a_b": {"replicas": 0, "autoscaling": {"enabled": False}}},
        "volumes": [{"name": "lookups", "configMap": {"name": "lookups"}}],
        "volumeMounts": [{"name": "lookups", "mountPath": "/lookups"}],
        "ingress": {"enabled": True, "host": "events.example.com", "tlsSecret": "events"},
        "monitoring": {"enabled": True, "dashboards": True, "labels": {"release": "prometheus"}},
    },
)


@pytest.mark.parametrize("values", [{}, WITH_EVERY_OPTION], ids=["defaults", "every option"])
def test_the_configuration_passes_check(values, tmp_path):
    manifests = render(values)
    config = manifests["ConfigMap", "oncelog-config"]["data"]["oncelog.yaml"]
    mounted = self_signed(tmp_path)
    config = re.sub(
        r"/etc/kafka-\w+/\w+\.(crt|key)", lambda path: mounted["key" if path[1] == "key" else "certificate"], config
    )
    (tmp_path / "oncelog.yaml").write_text(config)
    variables = manifests["Secret", "oncelog-tokens"]["data"] | {"DRAIN_TIMEOUT": "20s"}
    variables |= {"KAFKA_USERNAME": "user", "KAFKA_PASSWORD": "password"}
    subprocess.run([ONCELOG, "check"], cwd=tmp_path, env=os.environ | variables, check=True)


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"access": {"replicaz": 3}}, "replicaz"),
        ({"filter": {"replicas": "two"}}, "/filter/replicas"),
        ({"config": {"data_dir": "/tmp"}}, "/config/data_dir"),
        ({"kafka": {"sasl": {"mechanism": "PLAIN"}}}, "needs kafka.sasl.secret"),
        ({"kafka": {"tls": {"caSecret": "authority"}}}, "set kafka.tls.enabled"),
        ({"flowOverrides": {"typo": {"replicas": 2}}}, "typo"),
        ({"config": {"archive": {"flow": "all", "uri": "/srv/archive"}}}, "archive.claim"),
        ({"config": WITH_EVERY_OPTION["config"], "strategy": {"replicas": 2}}, "run one"),
    ],
)
def test_wrong_values_are_refused(values, complaint):
    done = helm("template", values=values)
    assert done.returncode != 0
    assert complaint in done.stderr


def test_a_change_restarts_only_the_pods_that_cannot_reload_it():
    before = pod_templates(render({}))

    def restarted(**config):
        after = pod_templates(render({"config": config}))
        return {name.removeprefix("oncelog-") for name in before if after[name] != before[name]}

    assert restarted(sources=[], monitor={"vip": ["u1"]}, flows=[{"name": "all", "events": ["A*"]}]) == set()
    assert restarted(flows=[{"name": "all"}, {"name": "new"}]) == {"filter"}
    assert restarted(access={"ack": "kafka"}) == {"access"}
    assert len(restarted(retention="3d")) == len(before)


def define_operator_kinds(server):
    """The Prometheus operator's kinds, without its schemas."""
    group = "monitoring.coreos.com"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    for kind in ("ServiceMonitor", "PrometheusRule"):
        plural = f"{kind.lower()}s"
        spec = {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}}
        spec["versions"] = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
        definition = {"metadata": {"name": f"{plural}.{group}"}, "spec": spec}
        server.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition)
    wait_until(lambda: len(server.call(f"/apis/{group}/v1").text.split("singularName")) == 3, "the new kinds")


def admitted_pod(server, workload):
    """The pod that a controller would ask for, as the admission rules leave it."""
    pod = workload["spec"]["template"]
    pod["metadata"]["name"] = workload["metadata"]["name"]
    for claim in workload["spec"].get("volumeClaimTemplates", []):
        pod["spec"]["volumes"].append({"name": claim["metadata"]["name"], "persistentVolumeClaim": {"claimName": "c"}})
    return server.create("/api/v1/namespaces/events/pods?dryRun=All", pod)["spec"]


@pytest.mark.timeout(600)
def test_an_api_server_accepts_the_chart_and_its_pods(tmp_path):
    server = ApiServer(tmp_path)

    def install(values):
        release = ["shop", "--namespace=events", f"--kubeconfig={server.kubeconfig}"]
        done = helm("upgrade", "--install", *release, values=values)
        assert done.returncode == 0, done.stderr
        assert "warning" not in done.stderr.lower()
        return server.call("/api/v1/namespaces/events/secrets/shop-oncelog-tokens").json()["data"]

    def listed(api, kind):
        items = server.call(f"/apis/{api}/namespaces/events/{kind}").json()["items"]
        return {item["metadata"]["name"].removeprefix("shop-oncelog-"): item for item in items}

    with server.running():
        restricted = {"pod-security.kubernetes.io/enforce": "restricted"}
        server.create("/api/v1/namespaces", {"metadata": {"name": "events", "labels": restricted}})
        tokens = install({})
        assert set(listed("apps/v1", "statefulsets")) == {"access", "filter"}
        define_operator_kinds(server)
        assert install(WITH_EVERY_OPTION) == tokens

        workloads = listed("apps/v1", "statefulsets") | listed("apps/v1", "deployments")
        pods = {name: admitted_pod(server, workload) for name, workload in workloads.items()}
        assert set(listed("policy/v1", "poddisruptionbudgets")) == set(pods)
        assert set(listed("networking.k8s.io/v1", "networkpolicies")) == set(pods)
        rules = listed("monitoring.coreos.com/v1", "prometheusrules")["alerts"]["spec"]

    flows = {pod["containers"][0]["args"][2]: name for name, pod in pods.items() if name.startswith("flow-")}
    assert sorted(flows) == sorted(["all", *AWKWARD_FLOWS])
    assert workloads[flows["a_b"]]["spec"]["replicas"] == 0
    core = min(pods[name]["priority"] for name in ("access", "fanout", "filter", *flows.values()))
    assert core > pods["strategy"]["priority"] > pods["monitor"]["priority"]
    assert pods["access"]["nodeSelector"] == {"kubernetes.io/arch": "amd64", "disk": "ssd"}
    assert pods["access"]["terminationGracePeriodSeconds"] > 15 + 300

    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(rules))
    subprocess.run(["promtool", "check", "rules", tmp_path / "rules.yaml"], check=True)
    assert all('job="events/shop-oncelog"' in rule["expr"] for group in rules["groups"] for rule in group["rules"])


def restart_in_turn(pods, senders):
    addresses = [pod.address(8080) for pod in pods]
    for pod in pods:
        senders.await_more()
        senders.route_to([address for address in addresses if address != pod.address(8080)])  # During preStop.
        assert pod.stop() == 0
        pod.launch()
        pod.wait_until_ready()
        senders.route_to(addresses)


def scale_down_while_kafka_refuses(pod, broker, report):
    """Returns the events that the pod took, none of which it could ship before it was told to go."""
    pod.environment["KAFKA_USERNAME"] = "late"
    pod.launch()
    pod.wait_until_ready()
    with BalancedSenders([pod.address(8080)], pod.environment["WRITE_KEY"]) as senders:
        senders.await_more()
    pod.wait_until(lambda: re.search("retrying.*Authentication failed", pod.log()), "the relay's error to name it")
    pod.child.send_signal(signal.SIGTERM)
    pod.wait_until(lambda: "waiting to ship" in pod.log(), "the first attempt to fail")
    broker.add_user("late", pod.environment["KAFKA_PASSWORD"], report)
    assert pod.wait() == 0
    return senders.acknowledged


@pytest.mark.timeout(900)
def test_the_pods_work_over_sasl_and_tls_through_a_rolling_restart_and_a_scale_down(tmp_path):
    quick = {"config": {"commit_interval": "100ms", "fanout": {"pools": 1, "own_streams": 0}}}
    manifests = render(merged(WITH_EVERY_SERVICE, quick))
    names = [f"{name}-0" for name in pod_templates(manifests)] + ["oncelog-access-1", "oncelog-access-2"]
    with SecureBroker(tmp_path / "kafka") as broker, Network(tmp_path, [*names, "kafka"]) as network:
        network.pin("kafka", 9093, broker.secure_address)
        network.alias("oncelog-access-pods", "oncelog-access-0")
        login = {"username": "pipeline", "password": "p@ss: #word ${x}"}
        secrets = {"login": login, "authority": {"ca.crt": broker.certificate}}
        pods = {name.removeprefix("oncelog-"): Pod(network, name, manifests, secrets) for name in names}
        spare, access = pods.pop("access-2"), [pods["access-0"], pods["access-1"]]
        report = access[0].output("oncelog", "check")
        broker.add_user(login["username"], login["password"], report)

        for pod in pods.values():
            pod.launch()
        for pod in pods.values():
            pod.wait_until_ready()
        access[0].output("oncelog", "verify")

        with BalancedSenders([pod.address(8080) for pod in access], spare.environment["WRITE_KEY"]) as senders:
            restart_in_turn(access, senders)
        sent = senders.acknowledged + scale_down_while_kafka_refuses(spare, broker, report)

        def queue():
            return list(json_lines(broker.cluster.kcat("oncelog.queue.all")))

        wait_until(lambda: len(queue()) >= len(sent), "delivery")
        assert_once(queue(), sent)
        nodes = orjson.loads(access[0].output("oncelog", "admin", "status", "--json"))["nodes"]
        assert sorted(node["retired"] for node in nodes) == [False, False, True]
        for pod in pods.values():
            pod.wait_until(lambda pod=pod: request(pod.address(8090), "/healthz").status == 200, f"{pod.host}'s health")
