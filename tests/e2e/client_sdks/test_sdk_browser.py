"""The browser SDK in Chromium, against the real pipeline, on a site whose origin is not that of access."""

import gzip
import itertools
import json
import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from harness import ROOT, WRITE_KEY
from harness.client import request
from harness.gate import Answer, captive_portal, come_back_later, drop_reply, forward, name_of
from harness.sdk import App, Result, drops, named, numbers, place
from harness.waiting import wait_until

NEVER = 3_600_000
LINKS = """
<a id="list" href="/list" data-oncelog-pass='{"from": "banner"}'>List</a>
<a id="detail" href="/detail?token=secret" data-oncelog-pass='{"position": 2}'>Detail</a>
<a id="tab" href="/detail" target="_blank" data-oncelog-pass='{"position": 3}'>Detail, in a new tab</a>
<a id="cart" href="/cart">Cart</a>"""


def test_the_script_is_under_10_kb_gzipped(install):
    reply = request(install.access.http, "/oncelog.js", headers={"Accept-Encoding": "gzip"})
    assert b"data-oncelog-click" in gzip.decompress(reply.body)
    assert len(reply.body) < 10_000


def test_one_tag_is_the_whole_set_up(install, site, browser):
    tag = f'<script src="http://{install.access.http}/oncelog.js" data-write-key="{WRITE_KEY}"></script>'
    site.html = tag * 2 + "<title>Ada's inbox</title>"
    site.open("/list?email=ada@example.com#secret")
    wait_until(lambda: named(install.queue(), "$page"), "the page view")
    events = install.delivered()
    assert sorted(map(name_of, events)) == ["$page", "Application Started"]
    [view] = named(events, "$page")
    assert (view["name"], view["anonymousId"]) == ("/list", browser.js("oncelog.deviceId()"))
    assert view["context"].keys() == {"library", "ip", "page", "navigation", "sessionId"}
    assert (view["context"]["ip"], view["context"]["page"]["url"]) == ("0.0.0.0", f"{site.url}/list")
    assert [word for word in ("Ada", "example.com", "secret") if word in json.dumps(events)] == []


def test_each_event_arrives_once_through_offline_reload_restart_and_dropped_replies(install, gate, site, browser):
    profile = json.dumps(str(install.folder / "profile"))
    browser(f"await context.close(); context = await launch({profile}); page = await context.newPage()")
    site.open()
    device = browser.js("oncelog.deviceId()")
    browser("await context.setOffline(true)")
    site.burst("Offline", 300)
    assert browser.js("oncelog.flush()") is False
    browser("await context.setOffline(false)")
    site.arrives("Offline", 300)

    site.cache_script()
    install.access.kill()
    site.burst("Reloaded", 300)
    browser("await page.reload()")
    site.burst("Tab Closed", 300)
    browser("await page.close(); page = await context.newPage()")
    site.open()
    site.burst("Browser Closed", 300)
    gate.wait_for_tries(3)
    browser(f"await context.close(); context = await launch({profile}); page = await context.newPage()")

    turns = itertools.cycle([drop_reply, forward])
    gate.on_upload = lambda upload: next(turns)(upload)
    install.start()
    site.open()
    events = site.delivered()
    for name in ("Offline", "Reloaded", "Tab Closed", "Browser Closed"):
        assert numbers(events, name) == list(range(300))
    assert {event["anonymousId"] for event in events} == {device}
    assert len(gate.stored) > len(events)


def test_two_tabs_share_the_queue_the_device_and_the_session(gate, site, browser):
    gate.on_upload = lambda _: None
    site.open()
    browser(f"other = await context.newPage(); await other.goto('{site.url}/cart')")
    for name, tab in [("One", "page"), ("Two", "other")]:
        browser.js(f"for (let n = 0; n < 300; n++) setTimeout(() => oncelog.track('{name}', {{n}}), n)", tab)
    for tab in ("page", "other"):
        browser.js("new Promise((resolve) => setTimeout(resolve, 301))", tab)
    site.burst("Orphan", 50, "other")
    browser("await other.close()")
    gate.on_upload = forward
    site.arrives("Orphan", 50)
    events = site.delivered()
    assert numbers(events, "One") == numbers(events, "Two") == list(range(300))
    assert numbers(events, "Orphan") == list(range(50))
    assert len({(event["anonymousId"], event["context"]["sessionId"]) for event in events}) == 1


def test_a_beacon_takes_what_a_closing_tab_has_not_sent(install, gate, site, browser):
    site.options["flush-interval-ms"] = NEVER
    site.open()
    site.delivered()
    browser.js("addEventListener('pagehide', () => oncelog.track('Very Last')); oncelog.track('Last')")
    browser("await page.goto('about:blank')")
    for name in ("Last", "Very Last", "Page Left"):
        site.arrives(name)
    assert all(upload.path.startswith("/beacon/") for upload in gate.uploads if "Last" in upload.names)

    # A month on, the server has forgotten them, so sending them again would double them.
    browser("await page.clock.setSystemTime(Date.now() + 30 * 86400e3)")
    site.open()
    events = site.delivered()
    assert gate.stored_names().count("Last") == 1
    assert drops(events) == {"unconfirmed": 3}
    assert len({event["context"]["sessionId"] for event in named(events, "$page")}) == 2
    assert named(events, "Application Backgrounded") == []


@pytest.mark.parametrize("kind", ["single_page", "single_page_without_navigation_api", "cached", "uncached"])
def test_going_back_restores_referrers_and_params(site, browser, kind):
    router = """<script>addEventListener("click", (e) => {
      if (!e.target.target) e.preventDefault(), history.pushState("mine", "", e.target.href) })</script>"""
    site.body = LINKS + (router if kind.startswith("single") else "")
    site.body += "<script>addEventListener('pageshow', (e) => e.persisted && oncelog.track('Restored'))</script>"
    if kind == "uncached":  # Playwright's own default turns the cache off.
        browser(
            "await context.close(); context = await launch('', {ignoreDefaultArgs: []}); page = await context.newPage()"
        )
    if kind.endswith("api"):
        browser("await context.addInitScript('window.navigation = undefined')")
    site.options["pass-params"] = "utm_source"
    site.open("/?utm_source=mail&email=ada")
    steps = ["list.click()", "detail.click()", "history.back()", "history.forward()", "history.back()", "cart.click()"]
    for count, step in enumerate(steps, 1):
        site.arrives("$page", count)
        site.run(step)
    site.arrives("$page", 7)
    site.run("location.hash = 'anchor'; history.replaceState(null, '', '?sort=price')")
    site.run("tab.click()")
    site.arrives("$page", 8)

    events = site.install.delivered()
    params = {"utm_source": "mail", "from": "banner"}
    on_list, on_detail = ("/list", "/", None, params), ("/detail", "/list", "/", params | {"position": 2})
    assert [place(event) for event in named(events, "$page")] == [
        ("/", None, None, {"utm_source": "mail"}),
        *[on_list, on_detail, on_list, on_detail, on_list],
        ("/cart", "/list", "/", params),
        ("/detail", "/cart", "/list", params | {"position": 3}),
    ]
    left = [event["context"]["navigation"]["viewId"] for event in named(events, "Page Left")]
    assert left[:6] == [event["context"]["navigation"]["viewId"] for event in named(events, "$page")][:6]
    assert bool(named(events, "Restored")) == (kind == "cached")
    assert "secret" not in json.dumps(events)


@pytest.mark.parametrize("step", ["history.pushState(null, '', '/detail')", "detail.click()"])
def test_going_back_to_a_page_from_before_consent_has_no_later_referrer(site, browser, step):
    site.body = LINKS + "<script>location.pathname == '/list' && !localStorage.asked && oncelog.optOut()</script>"
    site.open("/list")
    browser.js(f"localStorage.asked = 1; void setTimeout(() => {{ {step} }})")
    browser("await page.waitForURL(/detail/)")
    browser.js("oncelog.optIn()")
    site.run("history.back()")
    site.arrives("$page", 2)
    site.run("oncelog.track('Settled')")
    site.arrives("Settled")
    views = named(site.install.delivered(), "$page")
    assert [place(event)[:2] for event in views] == [("/detail", None), ("/list", None)]


def test_a_bad_call_harms_no_other(site, browser):
    site.html = f"""<script>oncelog = [["trak", "Typo"], ["track", "Early"]]</script>
      <script src="{site.gate.url}/oncelog.js" data-write-key="{WRITE_KEY}"></script>"""
    site.open()
    browser.js("oncelog.expose('huge', {text: 'x'.repeat(2 ** 20)}); oncelog.page('next')")
    events = site.delivered()
    assert len(named(events, "Early")) == 1
    assert [place(event)[0] for event in named(events, "$page")] == ["/", "next"]


def test_declared_clicks_exposures_errors_and_background(site, browser):
    site.options |= {"device-info": "", "auto-pages": "false"}
    site.body = """<script>oncelog.page("home", {theme: "dark"})</script>
      <button data-oncelog-click="Buy Clicked" data-oncelog-props='{"sku": "a"}' onclick="event.stopPropagation()">
        <b id="buy">Buy</b></button>
      <button id="odd" data-oncelog-click data-oncelog-props="{broken">Odd</button>
      <p data-oncelog-expose="top" data-oncelog-props='{"position": 1}'>Top</p>
      <p data-oncelog-expose="tall" style="height: 3000px">Tall</p>
      <p data-oncelog-expose="unseen">Unseen</p>"""
    site.open()
    browser("await page.click('#buy'); await page.click('#odd')")
    browser.js("""document.body.insertAdjacentHTML("afterbegin", '<p data-oncelog-expose="late">Late</p>')""")

    def exposed():
        browser.js("oncelog.flush()")
        return [
            item for event in named(site.gate.stored, "Elements Exposed") for item in event["properties"]["elements"]
        ]

    wait_until(lambda: len(exposed()) >= 3, "the exposures")
    browser.js("""const loop = {}; loop.loop = loop; oncelog.track("Circular", loop); oncelog.track("");
      oncelog.track("Odd", {nan: NaN, big: 2n ** 64n, cut: "\\ud83d\\u0000"});
      for (const id of ["x", "y", "x", "top"]) oncelog.expose(id);
      void Promise.reject(new Error("no tea"))""")
    site.arrives("Application Error")
    browser.js("for (let n = 0; n < 30; n++) setTimeout(() => missing())")
    site.arrives("Application Error", 10)
    for hidden, name in [("true", "Application Backgrounded"), ("false", "Application Foregrounded")]:
        browser.js(f"""Object.defineProperty(document, "hidden", {{value: {hidden}, configurable: true}});
          document.dispatchEvent(new Event("visibilitychange", {{bubbles: true}}))""")
        site.arrives(name)
    browser.js("oncelog.page('settings')")

    events = site.delivered()
    assert [place(event)[:2] for event in named(events, "$page")] == [("home", None), ("settings", "home")]
    assert [event["properties"] for event in named(events, "Buy Clicked")] == [{"sku": "a"}]
    assert [event["properties"] for event in named(events, "Element Clicked")] == [{}]
    on_home = [
        event["properties"]["elements"] for event in named(events, "Elements Exposed") if place(event)[0] == "home"
    ]
    assert sorted(item["id"] for items in on_home for item in items) == ["late", "tall", "top", "x", "y"]
    assert {"id": "top", "properties": {"position": 1}} in exposed()
    assert [item["id"] for item in on_home[-1]] == ["x", "y"]
    assert named(events, "Odd")[0]["properties"] == {"nan": None, "big": str(2**64), "cut": "\ufffd\0"}
    kinds = sorted(event["properties"]["kind"] for event in named(events, "Application Error"))
    assert kinds == ["uncaught"] * 9 + ["unhandled_rejection"]
    first_stay, _ = named(events, "Page Left")
    assert first_stay["properties"]["durationMs"] >= 500
    assert (first_stay["context"]["ip"], "Chrome" in first_stay["context"]["userAgent"]) == ("127.0.0.1", True)
    assert site.install.dead_letters() == []


def test_refusals_lose_only_an_event_that_can_never_pass(gate, site, browser):
    site.options["write-key"] = "wk_wrong"
    site.open()
    site.burst("Kept", 20)
    gate.wait_for_tries(3)
    gate.on_upload = lambda _: None
    site.options["write-key"] = WRITE_KEY
    site.open()
    for answer in (Answer(400), Answer(404), Answer(200, b"<html>Log in</html>")):
        gate.on_upload = lambda _, answer=answer: answer
        gate.wait_for_tries(9)
    browser.js("""for (let n = 0; n < 6; n++) oncelog.track("Bulky", {n, text: "x".repeat(n == 2 ? 3e5 : 6e4)});
      oncelog.track("Huge", {text: "x".repeat(2 ** 20)})""")
    busy = []
    gate.on_upload = lambda upload: (
        upload.forward() if busy else busy.append(upload) or come_back_later("overloaded", 1)
    )
    site.arrives("Events Dropped", 2)
    events = site.delivered()
    assert numbers(events, "Kept") == list(range(20))
    assert numbers(events, "Bulky") == [0, 1, 3, 4, 5]
    assert drops(events) == {"refused": 1, "too_large": 1}
    assert min(upload.time for upload in gate.uploads if upload.time > busy[0].time) >= busy[0].time + 1


def test_a_refusal_that_the_page_cannot_read_holds_up_only_its_cause(gate, site, browser):
    site.open()
    site.delivered()
    unreadable = Answer(413, headers={"Access-Control-Allow-Origin": "null"})
    gate.on_upload = lambda upload: unreadable if len(json.dumps(upload.events)) > 20_000 else upload.forward()
    browser.js("""for (let n = 0; n < 12; n++) oncelog.track("Bulky", {n, text: "x".repeat(n == 2 ? 3e4 : 4e3)})""")
    site.arrives("Bulky", 11)
    gate.on_upload = forward
    assert numbers(site.delivered(), "Bulky") == list(range(12))


BLOCKED = """for (const name of ["localStorage", "sessionStorage", "indexedDB"])
  Object.defineProperty(window, name, {get() { throw new DOMException("", "SecurityError") }})"""
FULL = """Storage.prototype.setItem = () => { throw new DOMException("", "QuotaExceededError") };
  IDBObjectStore.prototype.put = function () { this.transaction.abort() }"""


@pytest.mark.parametrize("storage", ["", BLOCKED, FULL], ids=["working", "blocked", "full"])
def test_the_queue_is_bounded_and_works_without_storage(gate, site, browser, storage):
    browser(f"await context.addInitScript({json.dumps(storage + ';')})")
    site.options["max-events"] = 100
    site.open()
    site.delivered()
    gate.on_upload = lambda _: None
    browser.js("""for (const [name, count] of [["high", 30], ["low", 50], ["normal", 90]])
      for (let n = 0; n < count; n++) oncelog.track(name, {n}, name)""")
    assert browser.js("oncelog.flush()") is False
    gate.on_upload = forward
    site.arrives("Events Dropped")
    events = site.delivered()
    assert [numbers(events, name) for name in ("high", "normal", "low")] == [list(range(30)), list(range(20, 90)), []]
    assert drops(events) == {"queue_full": 70}
    assert len({event["anonymousId"] for event in events}) == 1


@pytest.mark.parametrize("slow", ["device", "captive_portal"])
def test_a_slow_clock_does_not_move_events(gate, site, browser, slow):
    if slow == "device":
        browser("await page.clock.setSystemTime(Date.now() - 3 * 3600e3)")
    else:
        gate.pages["/v1/policy"] = captive_portal()
    site.open()
    [view] = named(site.delivered(), "$page")
    assert abs(datetime.fromisoformat(view["timestamp"]) - datetime.now(UTC)) < timedelta(minutes=5)


COUNT_ROWS = """indexedDB.databases().then(([{name} = {}]) => !name ? 0 : new Promise((resolve) => {
  indexedDB.open(name).onsuccess = ({target}) =>
    target.result.transaction("events").objectStore("events").count().onsuccess = (e) => resolve(e.target.result)
}))"""


def test_opting_out_clears_every_tab(gate, site, browser):
    gate.on_upload = lambda _: None
    site.open()
    browser(f"other = await context.newPage(); await other.goto('{site.url}/cart')")
    device = browser.js("oncelog.deviceId()")
    browser.js("oncelog.identify('ada'); oncelog.track('Private'); oncelog.flush()", "other")
    assert browser.js(COUNT_ROWS) > 0
    browser.js("oncelog.track('Private'); oncelog.optOut(); oncelog.track('Private')")
    wait_until(lambda: browser.js("!sessionStorage.length", "other"), "the other tab to notice")
    browser.js("oncelog.track('Private')", "other")
    browser("await other.close(); await page.reload()")
    assert browser.js("[oncelog.isOptedOut(), Object.keys({...localStorage, ...sessionStorage})]") == [
        True,
        ["oncelog1:choice"],
    ]
    wait_until(lambda: browser.js(COUNT_ROWS) == 0, "the queue to be erased")
    gate.on_upload = lambda upload: None if device in json.dumps(upload.events) else upload.forward()
    browser.js("oncelog.optIn()")
    [view] = site.delivered()
    assert (name_of(view), view.get("userId")) == ("$page", None)
    assert view["anonymousId"] != device


HOLD_THE_OPENING = """Object.defineProperty(IDBOpenDBRequest.prototype, "onsuccess", {configurable: true, set(opened) {
  delete IDBOpenDBRequest.prototype.onsuccess;
  this.addEventListener("success", () => window.release = opened);
}})"""


def test_an_erasure_that_runs_late_spares_what_came_after_the_next_consent(gate, site, browser):
    gate.on_upload = lambda _: None
    browser(f"await page.addInitScript({json.dumps(HOLD_THE_OPENING)})")
    site.open()
    browser.js("oncelog.track('Private'); oncelog.optOut(); oncelog.optIn(); oncelog.track('Allowed')")
    browser(f"other = await context.newPage(); await other.goto('{site.url}/cart')")
    wait_until(lambda: browser.js(COUNT_ROWS, "other") >= 2, "the other tab's events")
    wait_until(lambda: browser.js("'release' in window"), "the database to open")
    browser.js("release()")
    gate.on_upload = forward
    assert sorted(map(name_of, site.delivered())) == ["$page", "$page", "Allowed", "Application Started"]


def test_a_cached_page_that_missed_an_opt_out_and_the_opt_in_sends_nothing_from_before(gate, site, browser):
    site.body = LINKS
    site.open("/list")
    device = browser.js("oncelog.deviceId()")
    site.run("addEventListener('pagehide', () => oncelog.track('Private')); detail.click()")
    site.arrives("$page", 2)
    site.arrives("Private")
    site.run("oncelog.optOut(); oncelog.optIn()")
    site.arrives("$page", 3)
    since = len(gate.uploads)
    site.run("history.back()")
    site.arrives("$page", 4)  # Now and then Chromium loads it anew.
    site.run("oncelog.track('Settled')")
    site.arrives("Settled")
    # The beacon of its leaving may come at any time.
    assert device not in json.dumps([upload.events for upload in gate.uploads[since:] if "beacon" not in upload.path])


def test_rows_that_outlive_their_erasure_are_deleted_unsent(gate, site, browser):
    gate.on_upload = lambda _: None
    site.open()
    browser.js("oncelog.track('Private'); oncelog.flush()")
    assert browser.js(COUNT_ROWS) == 3
    browser.js("IDBObjectStore.prototype.delete = () => {}; oncelog.optOut(); oncelog.optIn()")
    browser("await page.reload()")
    gate.wait_for_tries(2)
    gate.on_upload = forward
    assert named(site.delivered(), "Private") == []
    wait_until(lambda: browser.js(COUNT_ROWS) == 0, "the queue to be erased")


@pytest.mark.parametrize("port", ["oncelogBridge = port", "webkit = {messageHandlers: {oncelog: port}}"])
def test_web_and_native_pages_form_one_path(install, gate, site, browser, tmp_path, port):
    script = json.dumps(f"const port = {{postMessage: (message) => toApp(message)}}; window.{port}")
    browser("inbox = []; await context.exposeFunction('toApp', (message) => inbox.push(message))")
    browser(f"await context.addInitScript({script})")
    site.body = LINKS

    with App(url=f"http://{install.access.http}", write_key=WRITE_KEY, folder=tmp_path / "app") as app:

        def relay(count):
            wait_until(lambda: browser("return inbox.length") >= count, "the bridge's messages")
            assert [app("bridge", message) for message in browser("return inbox.splice(0)")] == [Result.OK] * count

        app("enter_page", "home", {}, "home-1")
        app("pass_params", {"tab": "shop"})
        site.open("/list")
        relay(1)
        browser("await page.click('#detail'); await page.waitForURL(/detail/)")
        browser.js("oncelog.identify('ada'); oncelog.expose('a'); oncelog.track('Liked', {n: 1})")
        relay(4)
        app("enter_page", "pay")
        browser.js("document.dispatchEvent(new Event('visibilitychange', {bubbles: true}))")
        relay(1)
        browser.js("void setTimeout(() => history.back())")
        relay(1)
        app("enter_page", "home", {}, "home-1")
        app.flush()
        device = app("device_id")

    events = sorted(install.delivered(), key=lambda event: int(event["messageId"].partition("-")[2]))
    home, on_list = ("home", None, None, {}), ("/list", "home", None, {"tab": "shop"})
    on_detail = ("/detail", "/list", "home", {"tab": "shop", "position": 2})
    views = [place(event) for event in events if event["type"] in ("page", "screen")]
    assert views == [home, on_list, on_detail, ("pay", "/detail", "/list", on_detail[3]), on_detail, on_list, home]
    assert [(place(event), event["userId"]) for event in named(events, "Liked")] == [(on_detail, "ada")]
    assert len(named(events, "Elements Exposed")) == 1
    assert {event["anonymousId"] for event in events} == {device}
    assert gate.uploads == []


def test_the_npm_package_has_types_and_runs_in_the_example(install, site, browser, tmp_path):
    package = ROOT / "libs/sdk_browser"
    tools = package / "node_modules/.bin"
    project = tmp_path / "project"
    installed = project / "node_modules/@oncelog/browser"
    installed.mkdir(parents=True)
    subprocess.run(["npm", "pack", "--silent", "--pack-destination", project], cwd=package, check=True)
    subprocess.run(["tar", "xf", *project.glob("*.tgz"), "--strip-components=1", "-C", installed], check=True)
    example = shutil.copy(ROOT / "examples/sdk_browser/app.ts", project / "app.mts")
    example.write_text(example.read_text().replace("127.0.0.1:8080", install.access.http))
    subprocess.run(
        [tools / "tsc", "--noEmit", "--strict", "--module", "nodenext", "--lib", "es5", example],
        check=True,
        cwd=project,
    )
    # A server that renders pages imports it too.
    subprocess.run(["node", "--input-type=module", "-e", "import '@oncelog/browser'"], check=True, cwd=project)
    site.html = f"<script>{subprocess.check_output([tools / 'esbuild', '--bundle', example], text=True)}</script>"
    site.open()
    [order] = wait_until(lambda: named(install.queue(), "Order Completed"), "the order")
    assert (order["userId"], order["properties"]) == ("u-1", {"sku": "A-1", "price": 9.5})
