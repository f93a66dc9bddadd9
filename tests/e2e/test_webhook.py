"""A flow posts its queue, and an endpoint in trouble delays nobody else."""

import json
from http.server import BaseHTTPRequestHandler

import pytest

from harness.events import assert_once, track, tracks
from harness.install import ALL
from harness.local_server import LocalServer
from harness.waiting import wait_until


class Endpoint(LocalServer):
    def __init__(self):
        super().__init__(Receiver)
        self.verdict = lambda batch: 204
        self.requests = []

    def taken(self):
        return [record for status, _, batch in self.requests if status == 204 for record in batch]


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        batch = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["batch"]
        status = self.server.verdict(batch)
        self.server.requests.append((status, self.headers, batch))
        self.send_response(status)
        self.end_headers()
        if status != 204:
            self.wfile.write(f"Not for {self.headers['Authorization']}".encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    with Endpoint() as server:
        yield server


def hooked(endpoint):
    webhook = {"url": endpoint.url + "/hook", "batch": 8, "headers": {"Authorization": "Bearer s3cret"}}
    return {"name": "hooked", "webhook": webhook}


def test_a_failing_endpoint_delays_nobody_and_then_gets_everything(on_each, endpoint):
    endpoint.verdict = lambda batch: 503
    install = on_each(flows=[ALL, hooked(endpoint)]).start()
    sent = install.send(tracks(50))
    assert_once(install.delivered("all"), sent)
    assert_once(install.delivered("hooked"), sent)
    flow = install.node("flow")
    wait_until(lambda: len(endpoint.requests) > 4 and flow.metric("oncelog_webhook_failing"), "retries")
    keys = [headers["Idempotency-Key"] for _, headers, _ in endpoint.requests]
    assert len(set(keys)) <= 2, "a retry keeps its key"
    install.stop("flow")
    assert "status 503" in flow.log()
    assert "s3cret" not in flow.log()

    endpoint.verdict = lambda batch: 204
    install.start().send(sent)
    wait_until(lambda: len(endpoint.taken()) >= len(sent), "the backlog")
    install.settle()
    assert_once(endpoint.taken(), sent)
    assert all(len(batch) <= 8 and h["Authorization"] == "Bearer s3cret" for _, h, batch in endpoint.requests)


def test_an_event_that_is_refused_becomes_a_dead_letter_and_can_be_replayed(on_embedded, endpoint):
    endpoint.verdict = lambda batch: 422 if any(record["event"] == "Odd" for record in batch) else 204
    install = on_embedded(flows=[hooked(endpoint)]).start()
    good, odd = tracks(20), track("Odd")
    install.send([*good[:10], odd, *good[10:]])
    [letter] = wait_until(install.dead_letters, "the dead letter")
    assert (letter["stage"], letter["reason"], letter["flow"]) == ("webhook", "webhook_refused", "hooked")
    wait_until(lambda: len(endpoint.taken()) == len(good), "its neighbours")

    endpoint.verdict = lambda batch: 204
    install.run("replay", "--dead")
    wait_until(lambda: len(endpoint.taken()) > len(good), "the replay")
    assert_once(endpoint.taken(), [*good, odd])
    assert endpoint.requests[-1][1]["Idempotency-Key"] == letter["fingerprint"]
    assert_once(install.delivered("hooked"), [*good, odd])
    assert install.balance("hooked") == {"accepted": 21, "delivered": 21, "replayed": 1, "notSelected": 1}
