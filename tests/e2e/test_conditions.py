"""Flows that choose events by their fields."""

import json

from harness.events import assert_once, track
from harness.install import ALL
from harness.waiting import wait_until


def order(total, **properties):
    return track("Order Completed", properties={"total": total, **properties})


def big_orders(where):
    return [ALL, {"name": "big", "events": ["Order *"], "where": where}]


def test_a_flow_takes_what_meets_its_condition_and_the_audit_explains_the_rest(on_each):
    install = on_each(
        flows=big_orders('properties.total >= 100 and source == "shop" or properties.id == 9007199254740993')
    )
    wanted = [order(100), order(1e3), order(1, id=9007199254740993)]
    others = [order(99.9), order("100"), order(None), order(1, id=9007199254740992), track("Order Sent")]
    sent = install.start().send([*wanted, *others, track(properties={"total": 500})])
    install.send(wanted)
    assert_once(install.delivered("big"), wanted)
    assert_once(install.delivered(), sent)
    balance = next(
        flow for flow in json.loads(install.run("audit", "--deep", "--json").stdout)["flows"] if flow["flow"] == "big"
    )
    assert (balance["delivered"], balance["dropped"]) == (len(wanted), len(others))


def test_a_condition_reloads_and_a_bad_one_leaves_the_old_in_force(on_embedded):
    install = on_embedded(flows=big_orders("properties.total > 10")).start()
    first = install.send([order(50), order(5)])[0]
    install.settle()
    install.configure(flows=big_orders("properties.total < 10"))
    second = install.send([order(50), order(5)])[1]
    install.configure(flows=big_orders("properties.total = 50"))
    third = install.send([order(50), order(5)])[1]
    assert install.access.metric("oncelog_config_valid") == 0
    assert "column 18" in install.run("check", status=1).stderr
    wait_until(
        lambda: install.access.metric("oncelog_stage_events_out_total", stage="filter", flow="big") == 3, "three"
    )
    install.configure(flows=big_orders("properties.total < 10"))
    assert_once(install.delivered("big"), [first, second, third])
