"""The order of the faults."""

import random

_BROKER_KINDS = ("broker_loss", "coordinator_loss")


def make_plan(kinds: list[str], faults: int, seed: int) -> list[str]:
    """Rounds of every kind, each round shuffled, so that all kinds come equally often."""
    rng = random.Random(seed)
    plan: list[str] = []
    while len(plan) < faults:
        plan += _round(kinds, rng)
    return plan[:faults]


def _round(kinds: list[str], rng: random.Random) -> list[str]:
    order = [kind for kind in kinds if kind not in _BROKER_KINDS]
    rng.shuffle(order)
    if "scale_down" in order:  # Up first, so that each service keeps at least two copies.
        first, second = sorted([order.index("scale_up"), order.index("scale_down")])
        order[first], order[second] = "scale_up", "scale_down"
    # Far apart, so that a broker catches up during other faults and the next loss need not wait for it.
    losses = [kind for kind in kinds if kind in _BROKER_KINDS]
    rng.shuffle(losses)
    for number, kind in enumerate(losses):
        order.insert((2 * number + 1) * len(kinds) // (2 * len(losses)), kind)
    return order
