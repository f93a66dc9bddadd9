"""A flow with `from` reads another's queue."""

from harness import WRITE_KEY
from harness.client import basic_auth, request
from harness.events import assert_once, track, tracks
from harness.install import ALL
from harness.waiting import wait_until

ORDERS = {"name": "orders", "from": "all", "events": ["Order *"]}
BIG = {"name": "big", "from": "orders", "where": "properties.total > 10", "partitions": 1}


def orders(count):
    return [track("Order Paid", properties={"total": total, "id": 2**63 - 1}) for total in range(count)]


def test_layers_get_each_event_once_through_a_kill_and_a_split(on_each):
    install = on_each(flows=[ALL | {"partitions": 1}, ORDERS, BIG]).start()
    clicks, first = install.send(tracks(30)), install.send(orders(20))
    install.node("flow").kill()
    install.start().send(first)
    install.settle()
    install.configure(flows=[ALL | {"partitions": 4}, ORDERS, BIG])
    second = install.send(orders(40))

    assert_once(install.delivered("big"), first[11:] + second[11:])
    assert_once(install.delivered("orders"), first + second)
    parent = {record["messageId"]: record for record in install.delivered("all")}
    assert all(record == parent[record["messageId"]] for record in install.queue("big"))
    assert install.balance("orders") == {"accepted": 90, "delivered": 60, "notSelected": len(clicks)}
    assert install.balance("big") == {"accepted": 60, "delivered": 38, "dropped": 22}


def test_a_layer_selects_an_event_whose_member_names_are_escaped(on_embedded):
    install = on_embedded(flows=[ALL, ORDERS]).start()
    body = rb'{"ev\u0065nt": "Order Paid", "userId": "ann", "a\"\u0062": 1}'
    assert request(install.access.http, "/v1/track", body, basic_auth(WRITE_KEY)).status == 200
    [record] = install.delivered("orders")
    assert [record] == install.queue("all")


def test_a_new_layer_starts_where_it_is_told_and_keeps_its_parent(on_embedded):
    install = on_embedded().start()
    earlier = install.send(orders(5))
    install.settle()
    recent = ORDERS | {"name": "recent", "start": "latest"}
    install.configure(flows=[ALL, ORDERS, recent])
    install.settle()
    later = install.send(orders(5))
    assert_once(install.delivered("orders"), earlier + later)
    assert_once(install.delivered("recent"), later)

    install.configure(flows=[ALL, ORDERS, recent | {"from": "orders"}])
    wait_until(lambda: "cannot change" in install.access.health().text, "the flow to refuse its new parent")
