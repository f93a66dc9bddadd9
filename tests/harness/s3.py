"""A real S3-compatible server, SeaweedFS, on loopback."""

import os
from pathlib import Path

import orjson
import pyarrow.fs

from harness.node import Settings
from harness.ports import free_port, is_listening
from harness.process import Server

# For this process and its children: the AWS SDK must ask no machine but ours.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

BUCKET = "events"
_KEYS = {"access_key": "test-access", "secret_key": "test-secret"}
_REGION = "us-east-1"


class S3Server(Server):
    """As a context manager, it runs for the length of the block, and has BUCKET."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        credentials = [{"accessKey": _KEYS["access_key"], "secretKey": _KEYS["secret_key"]}]
        identities = folder / "identities.json"
        identities.write_bytes(
            orjson.dumps({"identities": [{"name": "test", "credentials": credentials, "actions": ["Admin"]}]})
        )
        ports = {
            f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        }
        options = ports | {
            "dir": folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 32,
            "volume.minFreeSpace": "10MiB",
            "s3": "true",
            "s3.config": identities,
            "s3.ip.bind": "127.0.0.1",
            "s3.port.iceberg": 0,
        }
        flags = [f"-{name}={value}" for name, value in options.items()]
        super().__init__(["weed", "-logtostderr", "server", *flags], folder / "weed.log")
        self._ports = ports.values()
        self._address = f"127.0.0.1:{ports['s3.port']}"
        self.settings: Settings = {"endpoint": f"http://{self._address}", "region": _REGION, **_KEYS}
        self.client = pyarrow.fs.S3FileSystem(
            endpoint_override=self._address, scheme="http", region=_REGION, allow_bucket_creation=True, **_KEYS
        )

    def start(self) -> None:
        self.launch()
        self.wait_until(lambda: is_listening(self._address), "SeaweedFS to listen", timeout=120)
        self.client.create_dir(BUCKET)

    def __exit__(self, *_: object) -> None:
        self.kill()
        for port in self._ports:
            for socket in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                socket.unlink(missing_ok=True)
