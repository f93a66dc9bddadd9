"""A web site with the browser SDK's tag, and a tab on it."""

import json

from harness import WRITE_KEY
from harness.client import request
from harness.events import Event
from harness.gate import Answer, Gate, name_of
from harness.install import Install
from harness.sdk import Browser
from harness.waiting import wait_until

_PATHS = ("/", "/list", "/detail", "/cart", "/favicon.ico")


class Site:
    """Every path serves the same page: the tag with `options` as its data attributes, then `body`.

    The tag points at `gate`. `host` serves the pages, from another origin.
    """

    def __init__(self, install: Install, gate: Gate, host: Gate, browser: Browser) -> None:
        self.install = install
        self.gate = gate
        self.url = host.url
        self.options: dict[str, object] = {"write-key": WRITE_KEY, "flush-interval-ms": 20, "max-backoff-ms": 50}
        self.body = ""
        self.html: str | None = None  # In place of the tag and `body`.
        self._host = host
        self._browser = browser

    def open(self, path: str = "/") -> None:
        attributes = " ".join(f'data-{name}="{value}"' for name, value in self.options.items())
        html = self.html or f'<script src="{self.gate.url}/oncelog.js" {attributes}></script>{self.body}'
        page = Answer(200, f"<!doctype html>{html}".encode(), {"Content-Type": "text/html"})
        self._host.pages = dict.fromkeys(_PATHS, page)
        self._browser(f"await page.goto({json.dumps(self.url + path)})")

    def cache_script(self) -> None:
        """Lets pages load while access is away, as a browser's cache does."""
        script = request(self.install.access.http, "/oncelog.js").body
        self.gate.pages["/oncelog.js"] = Answer(200, script, {"Content-Type": "text/javascript"})

    def run(self, statements: str) -> None:
        """Starts code in the tab once the page is loaded and its queue is empty.

        It goes past Playwright, which loses track of a page in the back/forward cache.
        """
        expression = json.dumps(f"""(async () => {{
          while (document.readyState != "complete" || !(await oncelog.flush()))
            await new Promise((f) => setTimeout(f, 20));
          setTimeout(() => {{ {statements} }});
        }})()""")
        self._browser(f"""const session = await context.newCDPSession(page);
          await session.send("Runtime.evaluate", {{expression: {expression}, awaitPromise: true, userGesture: true}});
          await session.detach()""")

    def burst(self, name: str, count: int, tab: str = "page") -> None:
        self._browser.js(f"for (let n = 0; n < {count}; n++) oncelog.track('{name}', {{n}})", tab)

    def arrives(self, name: str, count: int = 1) -> None:
        def arrived() -> int:
            return len({event["messageId"] for event in list(self.gate.stored) if name_of(event) == name})

        wait_until(lambda: arrived() >= count, f"{count} of {name}")

    def delivered(self) -> list[Event]:
        """What the pipeline has delivered once the tab's queue is empty."""
        wait_until(lambda: self._browser.js("oncelog.flush()"), "the browser's queue to empty")
        return self.install.delivered()
