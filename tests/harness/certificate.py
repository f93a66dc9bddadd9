import subprocess
from pathlib import Path


def self_signed(folder: Path) -> dict[str, str]:
    """A new certificate for 127.0.0.1, as the `tls` section of a listener."""
    tls = {"certificate": str(folder / "certificate.pem"), "key": str(folder / "key.pem")}
    make = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", tls["key"], "-out", tls["certificate"]], check=True, capture_output=True)
    return tls
