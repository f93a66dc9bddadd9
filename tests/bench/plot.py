"""Draws where each side's CPU goes."""

from pathlib import Path

from matplotlib.figure import Figure

from bench.measure import Result

TITLES = {"streams": "Kafka Streams", "kafka": "oncelog on Kafka", "embedded": "oncelog, embedded log"}


def plot(results: dict[str, Result], path: Path) -> None:
    figure = Figure(figsize=(9, 2.8), layout="constrained")
    axes = figure.subplots()
    sides = [TITLES[side] for side in results]
    so_far = [0.0] * len(results)
    names = dict.fromkeys(name for result in results.values() for name in result.us_per_event)
    for name in sorted(names, key=lambda name: name == "broker"):
        costs = [result.us_per_event.get(name, 0) for result in results.values()]
        bars = axes.barh(sides, costs, left=so_far, label=name, edgecolor="white")
        so_far = [before + cost for before, cost in zip(so_far, costs, strict=True)]
    axes.bar_label(bars, [f"{total:.1f}" for total in so_far], padding=4)
    axes.invert_yaxis()
    axes.set_xlim(0, 1.08 * max(so_far))
    axes.set_xlabel("CPU for each event, µs (less is better)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(ncols=3, loc="lower right", frameon=False)
    figure.savefig(path, dpi=130)
