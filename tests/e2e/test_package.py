"""The tarball, `make install`, and the Debian package in the image."""

import os
import re
import shutil
import socket
import ssl
import subprocess
from pathlib import Path

import pytest
import yaml

from harness import ONCELOG, ROOT
from harness.certificate import self_signed
from harness.containers import Container, Network
from harness.image import Image
from harness.ports import free_address, is_listening
from harness.process import Process

ENVIRONMENT = str((ROOT / ".env/build").resolve())
VERIFIED = "every event arrived exactly once"


def make(*arguments):
    subprocess.run(["make", "--assume-old=build", f"BINARY={ONCELOG}", *arguments], cwd=ROOT, check=True)


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    make("package", f"DIST={folder}")
    return folder


def assert_runs_on_its_own(prefix, tmp_path):
    mounts = {"/etc/oncelog": {"oncelog.yaml": (prefix / "share/oncelog/oncelog.yaml").read_text()}}
    programs = {"oncelog": str(prefix / "bin/oncelog")}
    with Network(tmp_path, ["host"]) as network:
        oncelog = Container(network, "host", ["oncelog", "standalone"], {}, mounts, programs)
        oncelog.launch()
        oncelog.wait_until(lambda: is_listening(oncelog.address(8091)), "the admin port")
        assert VERIFIED in oncelog.output("oncelog", "verify")
        mapped = Path(f"/proc/{oncelog.child.pid}/maps").read_text()
    assert f"{prefix}/lib/oncelog/librdkafka" in mapped
    assert ENVIRONMENT not in mapped
    modules = {file.name.split("-")[0] for file in prefix.glob("lib/oncelog/oncelog_*.so")}
    assert modules == {f"oncelog_{folder.parent.name}" for folder in ROOT.glob("libs/*/module")}


def assert_has_every_licence(prefix):
    docs = prefix / "share/doc/oncelog"
    listed = {line.split()[0] for line in (docs / "THIRD-PARTY.txt").read_text().splitlines()}
    assert listed >= {"librdkafka", "rocksdb", "openssl", "libstdcxx", "libarrow"}
    assert listed >= {"cli11", "libboost-headers", "rapidjson", "datasketches"}
    assert listed >= {"uap-core", "crawler-user-agents", "preact", "uplot", "@fontsource-variable/inter"}
    assert [name for name in listed if not any((docs / "licenses" / name).iterdir())] == []
    assert (docs / "licenses/datasketches/NOTICE").is_file()


def test_the_tarball_runs_wherever_it_is_unpacked(dist, tmp_path):
    [tarball] = dist.glob("*.tar.zst")
    prefix = tmp_path / "some place"
    prefix.mkdir()
    subprocess.run(["tar", "-xf", tarball, "-C", prefix, "--strip-components=1"], check=True)
    assert_runs_on_its_own(prefix, tmp_path)

    libraries = [file for file in (prefix / "lib").rglob("*") if file.is_file()]
    assert [file.name for file in libraries if ENVIRONMENT.encode() in file.read_bytes()] == []
    assert_asks_for_no_special_cpu([prefix / "bin/oncelog", *libraries])
    assert_has_every_licence(prefix)


def test_make_install_adds_to_a_prefix(tmp_path):
    prefix = tmp_path / "prefix"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin/other").touch()
    make("install", f"PREFIX={prefix}")
    assert sorted(file.name for file in (prefix / "bin").iterdir()) == ["oncelog", "other"]
    assert_runs_on_its_own(prefix, tmp_path)


def assert_asks_for_no_special_cpu(files):
    commands = (ROOT / "build/compile_commands.json").read_text()
    assert [flag for flag in ("-march=", "-mavx", "-mbmi") if flag in commands] == []
    [readelf] = Path(ENVIRONMENT).glob("bin/*-readelf")
    notes = subprocess.check_output([readelf, "--notes", *files], text=True)
    assert not re.search("ISA needed:.*x86-64-v[34]", notes)


def test_the_images_toolchain_layer_has_the_files_that_it_needs(tmp_path):
    before, after = (ROOT / "deploy/Dockerfile").read_text().split("\nRUN make ", 1)
    for sources, target in re.findall(r"^COPY (.*) (.*)", before, re.MULTILINE):
        (tmp_path / target).mkdir(exist_ok=True)
        for source in sources.split():
            shutil.copy(ROOT / source, tmp_path / target)
    plan = subprocess.check_output(["make", "--dry-run", after.split()[0]], cwd=tmp_path, text=True)
    assert set(re.findall(r"scripts/(\S+)", plan)) == {file.name for file in (tmp_path / "scripts").iterdir()}


def kafka_client_trusts(image, certificate, tmp_path):
    """Whether the image's Kafka client, given no authority of its own, completes a handshake with this certificate."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate["certificate"], certificate["key"])
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        client = {"bootstrap.servers": f"127.0.0.1:{server.getsockname()[1]}", "security.protocol": "SSL"}
        config = {"admin": {"http": ""}, "kafka": {"client": client}, "sources": [], "flows": []}
        image.path("/tmp/kafka.yaml").write_text(yaml.safe_dump(config))
        fanout = Process(image.command("fanout", "--config", "/tmp/kafka.yaml"), tmp_path / "fanout/oncelog.log")
        fanout.launch()
        try:
            tls.wrap_socket(server.accept()[0], server_side=True).close()
        except (ssl.SSLError, ConnectionError):
            return False
        finally:
            fanout.kill()
    return True


@pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap and chroot need root")
@pytest.mark.timeout(900)
def test_the_image_runs_the_pipeline_unprivileged_and_trusts_the_systems_authorities(dist, tmp_path):
    image = Image(tmp_path / "root", dist)
    assert_has_every_licence(image.path("/usr"))
    certificate, https = self_signed(image.path("/tmp")), free_address()
    image.path("/tmp/key.pem").chmod(0o644)
    file = image.path("/etc/oncelog/oncelog.yaml")
    config = yaml.safe_load(Network(tmp_path, ["image"]).localised(file.read_text(), "image"))
    config["access"] |= {"https": https, "tls": {"certificate": "/tmp/certificate.pem", "key": "/tmp/key.pem"}}
    file.write_text(yaml.safe_dump(config))

    def verify(*options):
        command = image.command("verify", *options, ONCELOG_WRITE_KEY="key")
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False).stdout

    oncelog = Process(image.command(ONCELOG_WRITE_KEY="key"), tmp_path / "image/oncelog.log")
    oncelog.launch()
    try:
        oncelog.wait_until(lambda: is_listening(config["admin"]["grpc"]), "the admin port")
        assert Path(f"/proc/{oncelog.child.pid}").stat().st_uid == 10001
        assert VERIFIED in verify()

        assert "certificate" in verify("--url", f"https://{https}")
        assert not kafka_client_trusts(image, certificate, tmp_path)
        image.as_root("cp /tmp/certificate.pem /usr/local/share/ca-certificates/test.crt; update-ca-certificates")
        assert VERIFIED in verify("--url", f"https://{https}")
        assert kafka_client_trusts(image, certificate, tmp_path)
        assert oncelog.stop() == 0
    finally:
        oncelog.kill()

    image.as_root("cd /; dpkg --purge oncelog")
    assert not image.path("/usr/bin/oncelog").exists()
    assert image.path("/var/lib/oncelog/log").is_dir()
