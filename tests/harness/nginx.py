"""A real nginx on loopback, for the logs that it writes."""

import signal
import socket
from pathlib import Path

from harness.ports import free_address, is_listening
from harness.process import Server
from harness.waiting import wait_until

# One process: it keeps the user who started it, and has written each line before it takes the next request.
_CONFIG = """
daemon off;
master_process off;
user root root;
pid nginx.pid;
events {{}}
http {{
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    {logs}
    upstream twice {{ server {refusing} max_fails=0; server {backend} backup; }}
    server {{ listen {backend}; access_log off; return 200 "behind"; }}
    server {{
        listen {address};
        location / {{ return 200 "ok"; }}
        location /retried {{ proxy_pass http://twice; proxy_ignore_client_abort on; }}
    }}
}}
"""


class Nginx(Server):
    """`logs` are log_format and access_log directives, with paths relative to `folder`. Runs within a `with` block."""

    def __init__(self, folder: Path, logs: str = "", template: str = _CONFIG) -> None:
        self.folder = folder
        self.address = free_address()
        folder.mkdir()
        config = template.format(logs=logs, address=self.address, refusing=free_address(), backend=free_address())
        (folder / "nginx.conf").write_text(config)
        super().__init__(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"], folder / "nginx.out")

    def start(self) -> None:
        self.launch()
        self.wait_until(lambda: is_listening(self.address), "nginx to listen")

    def send(self, request: bytes) -> None:
        """Returns once nginx has closed the connection, which it does after logging the request."""
        host, port = self.address.split(":")
        with socket.create_connection((host, int(port)), timeout=60) as connection:
            connection.sendall(request)
            connection.shutdown(socket.SHUT_WR)
            while connection.recv(65536):
                pass

    def get(self, *targets: str, headers: bytes = b"") -> list[str]:
        for target in targets:
            self.send(b"GET %s HTTP/1.0\r\n%s\r\n" % (target.encode(), headers))
        return list(targets)

    def reopen(self, log: Path) -> None:
        """After `log` has been moved away."""
        self.child.send_signal(signal.SIGUSR1)
        wait_until(log.exists, "nginx to reopen its log")
