"""The tracking API, from the socket to the queue."""

import base64
import gzip
import json
import socket
import ssl
from urllib.parse import urlencode

import pytest

from harness import WRITE_KEY
from harness.certificate import self_signed
from harness.client import basic_auth, request
from harness.events import assert_once, track, tracks
from harness.ports import free_address


def encoded(value):
    return json.dumps(value).encode()


def connect(address):
    host, port = address.split(":")
    return socket.create_connection((host, int(port)), timeout=20)


def test_https(on_embedded, tmp_path):
    files, address = self_signed(tmp_path), free_address()
    install = on_embedded(access={"https": address, "tls": files}).start()

    event, tls = track(), ssl.create_default_context(cafile=files["certificate"])
    assert request(address, "/v1/track", encoded(event), basic_auth(), tls).status == 200
    assert_once(install.delivered(), [event])


def test_every_route_and_place_for_the_key(on_embedded):
    install, sent = on_embedded().start(), []

    def new_event():
        sent.append(track())
        return sent[-1]

    def pixel_data():
        return base64.urlsafe_b64encode(encoded(new_event() | {"writeKey": WRITE_KEY})).rstrip(b"=")

    requests = [
        ("/v1/track", encoded(new_event()), basic_auth()),
        ("/v1/t", encoded(new_event() | {"writeKey": WRITE_KEY}), {"Content-Type": "text/plain"}),
        ("/v1/b", encoded({"batch": [new_event()], "writeKey": WRITE_KEY}), {"Authorization": "Bearer other"}),
        ("//v1/import/", gzip.compress(encoded({"batch": [new_event()]})), basic_auth() | {"Content-Encoding": "gzip"}),
        (f"/beacon/v1/batch?writeKey={WRITE_KEY}", encoded({"batch": [new_event()]}), {}),
        ("/v1/pixel/track?" + urlencode({"data": pixel_data()}), None, {}),
    ]
    for path, body, headers in requests:
        assert request(install.access.http, path, body, headers).status == 200, path
    assert request(install.access.http, "/v1/m", encoded({"series": []})).status == 200

    records = install.delivered()
    for record in records:
        assert record.pop("context", {}).keys() <= {"ip", "userAgent"}
    assert_once(records, sent)


def test_large_integers_keep_every_digit(on_embedded):
    install = on_embedded().start()
    sent = install.send([track(properties={"order": 2**63 - 1, "debt": -(2**63), "mask": 2**64 - 1})])
    assert_once(install.delivered(), sent)


def test_write_keys_change_without_a_restart(on_embedded):
    install = on_embedded(sources=[{"name": "shop", "write_keys": ["old", "kept"]}]).start()
    assert install.post(tracks(1), "new").status == 401
    shop = install.send(tracks(1), "old") + install.send(tracks(1), "kept")

    install.configure(sources=[{"name": "shop", "write_keys": ["kept"]}, {"name": "app", "write_keys": ["new"]}])
    app = install.send(tracks(1), "new")
    assert install.post(tracks(1), "old").status == 401
    shop += install.send(tracks(1), "kept")

    records = install.delivered()
    assert_once([record for record in records if record["source"] == "shop"], shop)
    assert_once([record for record in records if record["source"] != "shop"], app)


def test_a_broken_edit_of_the_file_leaves_the_old_keys_working(on_embedded):
    install = on_embedded().start()
    install.configure(sources=[], no_such_setting=True)
    assert "no_such_setting" in install.access.log()
    assert install.access.metric("oncelog_config_valid") == 0
    install.send(tracks(1))


@pytest.mark.parametrize(
    ("trusted", "address"),
    [([], "127.0.0.1"), (["127.0.0.1"], "198.51.100.7"), (["127.0.0.0/8", "198.51.100.0/24"], "203.0.113.9")],
)
def test_the_client_address_comes_only_from_trusted_proxies(on_embedded, trusted, address):
    install = on_embedded(access={"trusted_proxies": trusted}).start()
    headers = basic_auth() | {"X-Forwarded-For": "192.0.2.1, 203.0.113.9, 198.51.100.7"}
    assert request(install.access.http, "/v1/t", encoded(track()), headers).status == 200
    assert [record["context"]["ip"] for record in install.delivered()] == [address]


def test_a_body_past_the_limit_is_refused_for_good_whether_or_not_it_is_compressed(on_embedded):
    limit = 64 * 1024
    install = on_embedded(access={"limits": {"body_bytes": limit, "event_bytes": 1024}}).start()
    accepted = []
    for pack, headers in [(bytes, {}), (gzip.compress, {"Content-Encoding": "gzip"})]:
        fits, too_big = track(), track()
        reply = request(install.access.http, "/v1/t", pack(encoded(too_big).ljust(limit + 1)), basic_auth() | headers)
        assert reply.status == 400
        assert reply.json().keys() >= {"code", "message"}
        body = pack(encoded({"batch": [fits]}).ljust(limit))
        assert request(install.access.http, "/v1/batch", body, basic_auth() | headers).status == 200
        accepted.append(fits)
    assert_once(install.delivered(), accepted)


def test_a_slow_client_is_cut_off_and_delays_no_other(on_embedded):
    install = on_embedded(access={"limits": {"request_timeout": "1s"}}).start()
    with connect(install.access.http) as slow:
        slow.sendall(b"POST /v1/batch HTTP/1.1\r\nHost: shop\r\nContent-Length: 100\r\n\r\n{")
        sent = install.send(tracks(1))
        assert b" 200 " not in slow.makefile("rb").read()
    assert_once(install.delivered(), sent)
