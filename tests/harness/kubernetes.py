"""The Helm chart, a real API server to install it on, and its pods as local processes."""

import base64
import contextlib
import secrets
import ssl
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import orjson
import yaml

from harness import ONCELOG, ROOT
from harness.certificate import self_signed
from harness.client import Reply, request
from harness.containers import Container, Mount, Network
from harness.node import Settings
from harness.ports import free_address
from harness.process import Process

CHART = ROOT / "deploy/helm/oncelog"

type Manifests = dict[tuple[str, str], Any]  # By kind and name.


def helm(*arguments: str | Path, values: Settings) -> subprocess.CompletedProcess[str]:
    command = ["helm", *arguments, CHART, "--values", "-"]
    return subprocess.run(command, input=yaml.safe_dump(values), capture_output=True, text=True, check=False)


def render(values: Settings, release: str = "oncelog") -> Manifests:
    done = helm("template", release, values=values)
    assert done.returncode == 0, done.stderr
    return {(one["kind"], one["metadata"]["name"]): one for one in yaml.safe_load_all(done.stdout) if one}


def pod_templates(manifests: Manifests) -> dict[str, Any]:
    return {
        name: one["spec"]["template"] for (kind, name), one in manifests.items() if "template" in one.get("spec", {})
    }


class Pod(Container):
    """`own_secrets` are those that the user makes, by name and key."""

    def __init__(
        self,
        network: Network,
        name: str,
        manifests: Manifests,
        own_secrets: Mapping[str, Mapping[str, str]],
    ) -> None:
        """`name` is a workload's, a dash and a number."""
        self.spec = pod_templates(manifests)[name.rpartition("-")[0]]["spec"]
        [self.container] = self.spec["containers"]
        self._manifests = manifests
        self._secrets = dict(own_secrets) | {
            secret: {key: base64.b64decode(value).decode() for key, value in one["data"].items()}
            for (kind, secret), one in manifests.items()
            if kind == "Secret"
        }
        mounts = {
            mount["mountPath"]: self._volume(mount["name"], network.folder / name)
            for mount in self.container["volumeMounts"]
        }
        command = ["oncelog", *self.container["args"]]
        super().__init__(network, name, command, self._variables(), mounts, {"oncelog": str(ONCELOG)})

    def passes(self, probe: str) -> bool:
        get = self.container[probe]["httpGet"]
        [port] = [port["containerPort"] for port in self.container["ports"] if port["name"] == get["port"]]
        try:
            return request(self.address(port), get["path"]).status == 200
        except ConnectionError:
            return False

    def wait_until_ready(self) -> None:
        probes = ("startupProbe", "livenessProbe", "readinessProbe")
        self.wait_until(lambda: all(map(self.passes, probes)), f"{self.host} to be ready", 120)

    def _variables(self) -> dict[str, str]:
        variables: dict[str, str] = {}
        for source in self.container["envFrom"]:
            variables |= self._secrets[source["secretRef"]["name"]]
        for one in self.container["env"]:
            reference = one.get("valueFrom", {}).get("secretKeyRef")
            variables[one["name"]] = self._secrets[reference["name"]][reference["key"]] if reference else one["value"]
        return variables

    def _volume(self, name: str, folder: Path) -> Mount:
        volume: Any = next((volume for volume in self.spec["volumes"] if volume["name"] == name), {})
        if "configMap" in volume:
            return dict(self._manifests["ConfigMap", volume["configMap"]["name"]]["data"])
        return self._secrets[volume["secret"]["secretName"]] if "secret" in volume else folder / name


class ApiServer:
    """kube-apiserver on etcd, with no node and no controller."""

    def __init__(self, folder: Path) -> None:
        self.address, store, peer = free_address(), f"http://{free_address()}", f"http://{free_address()}"
        self.kubeconfig = folder / "kubeconfig"
        self._token = secrets.token_hex()
        tls = self_signed(folder)
        self._tls = ssl.create_default_context(cafile=tls["certificate"])
        (folder / "tokens.csv").write_text(f"{self._token},test,test,system:masters\n")
        self._write_kubeconfig(tls["certificate"])
        etcd = {
            "data-dir": folder / "etcd",
            "listen-client-urls": store,
            "advertise-client-urls": store,
            "listen-peer-urls": peer,
        }
        server = {
            "etcd-servers": store,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "secure-port": self.address.partition(":")[2],
            "tls-cert-file": tls["certificate"],
            "tls-private-key-file": tls["key"],
            "token-auth-file": folder / "tokens.csv",
            "service-account-issuer": "test",
            "service-account-key-file": tls["key"],
            "service-account-signing-key-file": tls["key"],
            "service-cluster-ip-range": "10.0.0.0/24",
        }
        self._processes = [
            Process([program, *(f"--{name}={value}" for name, value in flags.items())], folder / f"{program}.log")
            for program, flags in (("etcd", etcd), ("kube-apiserver", server))
        ]

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        with contextlib.ExitStack() as started:
            for process in self._processes:
                process.launch()
                started.callback(process.kill)
            self._processes[-1].wait_until(self._is_ready, "the API server", 180)
            yield

    def call(self, path: str, body: Any = None) -> Reply:
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        return request(self.address, path, body and orjson.dumps(body), headers, self._tls)

    def create(self, path: str, body: Any) -> Any:
        reply = self.call(path, body)
        assert reply.status == 201, reply.text
        assert not reply.headers["Warning"]
        return reply.json()

    def _is_ready(self) -> bool:
        try:
            return self.call("/readyz").status == 200
        except OSError:
            return False

    def _write_kubeconfig(self, authority: str) -> None:
        cluster = {"server": f"https://{self.address}", "certificate-authority": authority}
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": self._token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self.kubeconfig.write_text(yaml.safe_dump(config))
        self.kubeconfig.chmod(0o600)
