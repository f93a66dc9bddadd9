"""Raising a flow's `partitions` splits its filter, and no fingerprint is forgotten."""

import itertools

from harness.events import assert_once
from harness.install import ALL
from harness.steady import SteadySenders


def test_splits_under_load_with_resends_forget_nothing(on_each):
    install = on_each(flows=[ALL | {"partitions": 1}]).start()
    with SteadySenders(install, senders=2, resend=True) as senders:
        for partitions in (2, 8):
            senders.await_more(1000)
            install.settle("all")
            install.configure(flows=[ALL | {"partitions": partitions}])
        install.settle("all")
        senders.await_more(1000)
    assert not senders.unanswered

    for batch in itertools.batched(senders.acknowledged, 1000, strict=False):
        install.send(list(batch))
    assert_once(install.delivered(), senders.acknowledged)

    remembered = [install.node("filter").metric("oncelog_dedup_fingerprints", task=f"filter.all.{n}") for n in range(8)]
    assert min(remembered) > 0
    audit = install.complete_audit("--deep")
    assert audit["status"] == "balanced"
    [balance] = [flow for flow in audit["flows"] if flow["flow"] == "all"]
    assert int(balance["duplicates"]) > int(balance["delivered"]) == len(senders.acknowledged)
