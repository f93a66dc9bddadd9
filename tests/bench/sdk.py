"""What a track call costs in each SDK, while that uploads to a pipeline on loopback. Needs `make build-all`."""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench.inputs import CHINESE
from bench.report import markdown
from harness import ROOT, WRITE_KEY
from harness.gate import Gate
from harness.install import Install, json_lines
from harness.sdk import Browser
from harness.site import Site

# The text in each event's properties, and how much of the usual volume is sent.
TEXTS = {"usual": ("SKU-204817", 1), "Chinese text": (CHINESE, 1), "30 KB": ("0123456789" * 3000, 0.02)}
# The page stays free between its bursts, as a real one does.
BURSTS = """async ([events, sku]) => {
  const began = performance.now();
  let blocked = 0;
  for (let n = 0; n < events; await new Promise((resolve) => setTimeout(resolve))) {
    const start = performance.now();
    do oncelog.track("Product Viewed", {n, sku, price: 19.99, in_stock: true}); while (++n % 20 && n < events);
    blocked += performance.now() - start;
  }
  while (!(await oncelog.flush()));
  return [blocked / 1000, (performance.now() - began) / 1000];
}"""

type Track = Callable[[Install, int, str], tuple[float, float]]


def in_cpp(install: Install, events: int, text: str) -> tuple[float, float]:
    arguments = [f"http://{install.access.http}", WRITE_KEY, str(install.folder / "app"), str(events), text]
    caller, process = map(float, subprocess.check_output([ROOT / "build/bin/sdk_bench", *arguments]).split())
    return caller, process


def in_chromium(install: Install, events: int, text: str) -> tuple[float, float]:
    with Browser() as browser, Gate(install.access.http) as host:
        browser("context = await (await browser()).newContext(); page = await context.newPage()")
        site = Site(install, host, host, browser)
        site.html = f'<script src="http://{install.access.http}/oncelog.js" data-write-key="{WRITE_KEY}"></script>'
        site.open()
        blocked, acknowledged = browser(f"return page.evaluate({BURSTS}, {json.dumps([events, text])})")
        return blocked, acknowledged


def microseconds(track: Track, events: int, text: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder, Install(Path(folder), None, {}).start() as install:
        seconds = track(install, events, text)
        install.settle("all")
        queue = json_lines(install.queue_reader("all", to_end=True))
        arrived = sorted(event["properties"]["n"] for event in queue if event.get("event") == "Product Viewed")
        assert arrived == list(range(events)), "not every event arrived once"
    return [f"{1e6 * each / events:,.1f}" for each in seconds]


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.sdk", description=__doc__)
    parser.add_argument("--events", type=int, default=500_000, help="in C++; a hundredth as many in the browser")
    events = parser.parse_args().events
    if events < 5000:
        parser.error("--events must be at least 5000")
    rows = [["µs an event", "C++: the caller's CPU", "The process's", "Browser: in the call", "Until acknowledged"]]
    for name, (text, volume) in TEXTS.items():
        count = int(events * volume)
        rows.append([name, *microseconds(in_cpp, count, text), *microseconds(in_chromium, count // 100, text)])
    print(markdown(rows))


if __name__ == "__main__":
    main()
