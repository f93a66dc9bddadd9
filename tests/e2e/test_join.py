"""A join follows event time, however the events arrive."""

import random
import shutil
import time

from harness.events import track
from harness.waiting import wait_until

JOIN = {"value": "traits.title", "into": "properties.title", "wait": "1s"}


def flow(**join):
    return {"name": "views", "events": ["Viewed"], "steps": [{"join": JOIN | join}]}


def at(second):
    return f"2026-12-01T11:{second // 60:02}:{second % 60:02}.000Z"


def edit(user, second, **traits):
    event = track(type="identify", userId=user, timestamp=at(second), traits=traits)
    del event["event"]
    return event


def view(user, second):
    return track("Viewed", userId=user, timestamp=at(second))


def titles(install):
    records = install.delivered("views")
    found = {record["messageId"]: record["properties"].get("title") for record in records}
    assert len(found) == len(records)
    return found


def test_each_view_gets_the_title_of_its_own_time(on_each):
    rng = random.Random(8)
    edits = [edit(f"u{rng.randrange(20)}", second, title=f"t{second}") for second in rng.sample(range(600), 80)]
    partial = [edit(f"u{user}", 300, city="Oslo") for user in range(20)]
    views = [view(f"u{rng.randrange(22)}", rng.randrange(600)) for _ in range(400)]

    def title_for(one):
        before = [e for e in edits if e["userId"] == one["userId"] and e["timestamp"] <= one["timestamp"]]
        return max(before, key=lambda e: e["timestamp"])["traits"]["title"] if before else None

    install = on_each(flows=[flow()]).start()
    mixed = edits + partial + views[:200]
    rng.shuffle(mixed)
    install.send(mixed)
    wait_until(lambda: install.queue("views"), "the first joined events")
    install.send(views[200:])
    # The table, and the events that wait, come back from the changelog.
    install.node("flow").kill()
    shutil.rmtree(install.node("flow").data_dir / "join")
    install.start().send(mixed)

    assert titles(install) == {one["messageId"]: title_for(one) for one in views}
    expected = {"accepted": 800, "delivered": 400, "duplicates": 200, "notSelected": 200}
    assert install.balance("views") == expected


def test_an_event_waits_in_flight_for_a_row_that_comes_after_it(on_embedded):
    install = on_embedded(flows=[flow(wait="1h")]).start()
    sent_at = time.monotonic()
    [viewed] = install.send([view("ann", 10)])
    install.settle("views", stage="flow")
    assert install.balance("views") == {"accepted": 1, "inFlight": 1}
    install.send([edit("ann", 5, title="Pilot"), edit("ann", 11, title="Cook")])
    install.configure(flows=[flow(wait=f"{int(time.monotonic() - sent_at) + 3}s")])
    assert titles(install) == {viewed["messageId"]: "Pilot"}


def test_a_letter_of_the_join_is_replayed_though_a_step_has_changed_its_name(on_embedded):
    steps = [{"normalise": {"event": ["lower"]}}, {"join": JOIN | {"wait": "0s"}}]
    install = on_embedded(flows=[flow() | {"steps": [*steps, {"cast": {"properties.title": "number"}}]}]).start()
    _, viewed = install.send([edit("ann", 5, title="Pilot"), view("ann", 10)])
    [letter] = install.dead_letters()
    assert (letter["stage"], letter["event"]["event"]) == ("join", "viewed")

    install.configure(flows=[flow() | {"steps": steps}])
    install.run("replay", "--dead")
    wait_until(lambda: install.queue("views"), "the replayed event")
    assert titles(install) == {viewed["messageId"]: "Pilot"}


def test_a_row_that_is_no_longer_kept_gives_a_dead_letter_and_no_wrong_value(on_embedded):
    install = on_embedded(flows=[flow(wait="0s", history="1s")]).start()
    install.send([edit("ann", 10, title="Pilot"), edit("ann", 20, title="Cook")])
    install.settle("views")
    time.sleep(1.1)
    install.send([edit("ann", 30, title="Judge")])
    before, forgotten, kept = install.send([view("ann", 5), view("ann", 15), view("ann", 25)])

    assert titles(install) == {before["messageId"]: None, kept["messageId"]: "Cook"}
    [letter] = install.dead_letters()
    assert (letter["stage"], letter["reason"]) == ("join", "row_forgotten")
    assert letter["event"]["messageId"] == forgotten["messageId"]
    assert "Replayed 1 " in install.run("replay", "--dead").stdout
    wait_until(lambda: [one.get("attempt") for one in install.dead_letters()] == [None, 1], "it to fail again")

    install.configure(flows=[flow(key="anonymousId")])
    wait_until(lambda: "cannot change" in install.access.health().text, "the flow to refuse another key")
