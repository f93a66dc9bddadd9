"""The catalog through its commands, and what it does to events."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from harness import ROOT, WRITE_KEY
from harness.client import request
from harness.events import as_sent, assert_once, track
from harness.waiting import wait_until

STRICT_KEY = "wk_strict"
SOURCES = [
    {"name": "shop", "write_keys": [WRITE_KEY]},
    {"name": "till", "write_keys": [STRICT_KEY], "violations": "dead_letter"},
]


def priced(price_type="number", **members):
    schema = {"type": "object", "properties": {"price": {"type": price_type}}, "required": ["price"]}
    return {"name": "Order", "schema": schema} | members


def write(install, *events, name="catalog.yaml"):
    path = install.folder / name
    path.write_text(yaml.safe_dump({"events": list(events)}, sort_keys=False))
    return str(path)


def by_id(records):
    return {record["messageId"]: record for record in records}


def test_violations_are_annotated_or_dead_lettered_and_come_back_once_the_schema_is_mended(on_each):
    install = on_each(sources=SOURCES).start()
    others = [priced(name="Trial", state="draft"), priced(name="Old", state="deprecated")]
    install.run("catalog", "apply", write(install, priced(), *others, {"name": "Gone", "state": "retired"}))

    def is_followed():
        install.send([track("Gone")])
        return any("violations" in record for record in install.delivered())

    wait_until(is_followed, "the flow to follow the catalog")
    bad = {"price": "9.50"}
    annotated, forged = track("Order", properties=bad), track("Unregistered", violations=[{"rule": "forged"}])
    good, draft = track("Order", properties={"price": 9.5}), track("Trial", properties=bad)
    rejected = [track("Order", properties=bad), track("Old", properties={}), track("Gone")]
    install.send([annotated, forged])
    for _ in range(2):
        install.send([good, draft, *rejected], STRICT_KEY)

    records = by_id(install.delivered())
    violations = [{"path": "/properties/price", "rule": "type", "message": "must be of type number"}]
    assert as_sent(records[good["messageId"]]) == good
    for event in (annotated, draft):
        assert as_sent(records[event["messageId"]]) == event | {"violations": violations}
    assert records[forged["messageId"]]["originalViolations"] == forged["violations"]
    assert "violations" not in records[forged["messageId"]]
    assert not records.keys() & by_id(rejected).keys()
    assert sorted((one["reason"], one["detail"], one["stage"]) for one in install.dead_letters()) == [
        ("retired_event", "/event is retired.", "flow"),
        ("schema_violation", "/properties/price is required.", "flow"),
        ("schema_violation", "/properties/price must be of type number.", "flow"),
    ]
    assert install.node("flow").metric("oncelog_catalog_deprecated_events_total", event="Old") >= 2

    install.run("catalog", "apply", write(install, priced(["number", "string"])))
    install.run("replay", "--dead", "--reason", "schema_violation")
    mended = wait_until(lambda: by_id(install.delivered()).get(rejected[0]["messageId"]), "the replayed event")
    assert as_sent(mended) == rejected[0]

    install.configure(sources=[SOURCES[0], SOURCES[1] | {"violations": "annotate"}])
    [late] = install.send([track("Gone")], STRICT_KEY)
    assert by_id(install.delivered())[late["messageId"]]["violations"][0]["rule"] == "retired"
    install.run("audit")


def test_a_flow_that_a_costly_schema_holds_up_still_stops_and_loses_nothing(on_embedded):
    install = on_embedded().start()
    install.stop()
    costly = {"additionalProperties": {"items": {"anyOf": [{"type": "null"} for _ in range(1900)] + [{}]}}}
    install.run("catalog", "apply", write(install, {"name": "Order", "schema": costly | {"required": ["price"]}}))
    sent = install.start().send([track("Order", userId="ada", properties={"a": [1] * 50}) for _ in range(2000)])
    metrics = install.node("flow").admin
    wait_until(lambda: "oncelog_catalog_violations_total" in request(metrics, "/metrics").text, "the first check")
    install.stop()

    install.run("catalog", "apply", write(install, {"name": "Order"}), "--force")
    assert_once(install.start().delivered(), sent)


def test_the_catalog_is_kept_as_a_file_whether_or_not_the_server_runs(on_embedded):
    install = on_embedded(admin={"token": "secret"}).start()
    install.stop()
    first = write(install, priced(owner="checkout"), {"name": "Typo", "state": "draft"})
    assert install.run("catalog", "apply", first, "--author", "ci").stdout == '+ "Order"\n+ "Typo"\n'
    exported = install.folder / "exported.yaml"
    exported.write_text(install.run("catalog", "export").stdout)
    assert yaml.safe_load(exported.read_text())["events"][0] == priced(owner="checkout", state="active")

    install.start()
    assert install.run("catalog", "diff", str(exported), "--exit-code", "--prune").stdout == "no changes\n"
    breaking = write(install, priced("integer", owner="checkout"))
    for command in ("diff", "apply"):
        refused = install.run("catalog", command, breaking, "--prune", status=1)
        assert "--force" in refused.stderr
        assert refused.stdout.splitlines() == [
            '~ "Order"',
            '    schema/properties/price/type: "number" -> "integer"',
            '    breaks: /properties/price: the type narrows to ["integer"]',
            '- "Typo"',
        ]
    assert install.run("catalog", "export").stdout == exported.read_text()
    install.run("catalog", "apply", breaking, "--prune", "--force", "--author", "ops")
    history = map(json.loads, install.run("catalog", "history", "Order").stdout.splitlines())
    assert [(one["revision"], one["author"], one["forced"]) for one in history] == [(1, "ci", False), (2, "ops", True)]
    assert "no event" in install.run("catalog", "cpp", "Typo", status=1).stderr

    mistakes = write(install, *({"name": f"E{n}", "schema": {"propertyNames" * 20: {}}} for n in range(100)))
    assert '"E0": schema: the keyword "propertyNames' in install.run("catalog", "apply", mistakes, status=1).stderr

    stranger = install.folder / "stranger.yaml"
    stranger.write_text(install.access.config_file.read_text().replace("secret", "wrong"))
    command = [*install.command("catalog", "export")[:-1], stranger]
    assert "admin.token" in subprocess.run(command, capture_output=True, text=True, check=False).stderr


def test_of_editors_that_race_with_incompatible_schemas_one_wins(on_kafka):
    install = on_kafka()
    install.run("catalog", "apply", write(install, {"name": "First"}))

    def register(price_type):
        command = install.command("catalog", "apply", write(install, priced(price_type), name=f"{price_type}.yaml"))
        return subprocess.run(command, capture_output=True, text=True, timeout=180, check=False)

    with ThreadPoolExecutor() as pool:
        results = list(pool.map(register, ["string", "number", "boolean", "array"]))
    assert sorted("--force" in result.stderr for result in results) == [False, True, True, True], results
    assert len(install.run("catalog", "history", "Order").stdout.splitlines()) == 1


ORDER = {
    "name": "Order Completed",
    "description": "Paid. */ \\\nsecond line",
    "schema": {
        "$defs": {"line": {"properties": {"sku": {"type": "string"}}, "required": ["sku"]}},
        "type": "object",
        "required": ["total", "currency", "lines", "coupon", "extra"],
        "properties": {
            "total": {"type": "number", "description": "With tax \\"},
            "currency": {"enum": ["EUR", 'U"S$']},
            "lines": {"type": "array", "items": {"$ref": "#/$defs/line"}},
            "coupon": {"type": ["string", "null"]},
            "class": {"type": "integer"},
            "渠道": {"type": "array", "items": {"type": "array", "items": {"enum": ["a", "A", None]}}},
            "2-mixed": {"anyOf": [{"type": "string"}, {"type": "boolean"}]},
        },
    },
}
TYPED = [ORDER, priced(name="$identify"), priced(name="$page"), {"name": "订单"}, {"name": "$group"}]


@pytest.fixture
def generate(on_embedded):
    """Writes the code of each of TYPED into a numbered file."""
    install = on_embedded().start()
    install.run("catalog", "apply", write(install, *TYPED))

    def files(language, suffix):
        for number, event in enumerate(TYPED):
            (install.folder / f"{number}.{suffix}").write_text(install.run("catalog", language, event["name"]).stdout)
        return [install.folder / f"{number}.{suffix}" for number in range(len(TYPED))]

    return files


def test_the_typescript_code_compiles_against_the_sdk_and_refuses_wrong_calls(generate, tmp_path):
    sdk = ROOT / "libs/sdk_browser"
    (tmp_path / "use.ts").write_text(f"""
        import type {{ Client }} from "{sdk}/src/index.js";
        import {{ trackOrderCompleted }} from "./0.js";
        import {{ trackIdentify }} from "./1.js";
        import {{ trackPage }} from "./2.js";
        declare const client: Client;
        const order = {{ total: 1, currency: "EUR", lines: [{{ sku: "a" }}], coupon: null, extra: 1 }} as const;
        trackOrderCompleted(client, {{ ...order, "渠道": [["a", null]], "2-mixed": true }});
        trackIdentify(client, "u", {{ price: 1 }});
        trackPage(client, "Home", {{ price: 1 }});
        // @ts-expect-error
        trackOrderCompleted(client, {{ ...order, currency: "GBP" }});
        // @ts-expect-error
        trackOrderCompleted(client, {{ ...order, lines: [{{}}] }});
    """)
    flags = ["--ignoreConfig", "--noEmit", "--strict", "--skipLibCheck", "--target", "es2022", "--module", "preserve"]
    tsc = ["node", sdk / "node_modules/typescript/bin/tsc", *flags]
    subprocess.run([*tsc, "use.ts", *generate("typescript", "ts")], cwd=tmp_path, check=True, timeout=180)


def test_the_cpp_code_compiles_against_the_sdk(generate, tmp_path):
    includes = "".join(f'#include "{path}"\n' for path in generate("cpp", "h"))
    (tmp_path / "use.cc").write_text(f"""{includes}
        using Order = events::OrderCompletedProperties;
        static_assert(std::is_same_v<decltype(Order::total), double>);
        static_assert(std::is_same_v<decltype(Order::class_), std::optional<std::int64_t>>);
        void Use(oncelog::sdk::Client& client) {{
          Order order;
          order.currency = events::OrderCompletedPropertiesCurrency::kEur;
          order.lines.push_back({{"A-1"}});
          events::TrackOrderCompleted(client, order);
          events::TrackIdentify(client, "u", {{9.5}});
        }}
    """)
    script = 'exec "$CXX" -std=c++17 -Wall -Wextra -Werror -fsyntax-only "$@"'
    arguments = ["-I", ROOT / "libs/sdk_cpp/include", tmp_path / "use.cc"]
    subprocess.run([ROOT / "scripts/in-env", "sh", "-c", script, "sh", *arguments], check=True, timeout=180)
