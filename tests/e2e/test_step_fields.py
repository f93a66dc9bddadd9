"""The steps that choose events and edit their fields, run through `oncelog check`."""

import hmac
import ipaddress
import json
import random

import pytest

from harness.events import as_sent, track
from harness.steps import SECRET, preview, preview_flows


def digest(text):
    return hmac.new(SECRET.encode(), text.encode(), "sha256").hexdigest()


def hashing(*fields):
    return {"hash": {"fields": list(fields), "secret": SECRET}}


def raw(properties, more=""):
    return f'{{"type":"track","event":"E","userId":"u",{more}"properties":{properties}}}'


@pytest.fixture
def properties(tmp_path):
    """What the steps make of each of these properties."""
    return lambda steps, *each: [
        record.get("properties") for record in preview(tmp_path, steps, [track(properties=p) for p in each]).records
    ]


def test_conditions_see_the_stamps_and_what_earlier_steps_did(tmp_path):
    steps = [
        {"cast": {"properties.n": "integer"}},
        {"keep": 'properties.n > 1 and source == "shop" and timestamp startsWith "2026"'},
        {"drop": "properties.n == 3"},
        {"default": {"properties.big": True}, "if": "properties.n > 3"},
    ]
    result = preview(tmp_path, steps, [track(properties={"n": str(n)}) for n in range(5)])
    assert [record["properties"] for record in result.records] == [{"n": 2}, {"n": 4, "big": True}]
    assert "dropped: 3" in result.summary


def test_what_no_step_touches_keeps_its_bytes(tmp_path):
    untouched = r'"id":18446744073709551615,"huge":1e999,"f":1.10,"z":-0,"s":"\u00e9\/","\u006b":[{"a":1,"a":2}]'
    steps = [{"rename": {"properties.old": "properties.new"}}, {"default": {"properties.f": 0}}]
    (line,) = preview(tmp_path, steps, [raw(f'{{"old":123456789012345678901234567890,{untouched}}}')]).lines
    assert f'"properties":{{{untouched},"new":123456789012345678901234567890}}' in line


def test_sampling_keeps_whole_users_and_a_smaller_sample_is_inside_a_larger(tmp_path):
    events = [track(userId=f"u{n % 2000}") for n in range(4000)]

    def users(**settings):
        return [record["userId"] for record in preview(tmp_path, [{"sample": settings}], events).records]

    tenth = users(percent="10%")
    assert len(tenth) == 2 * len(set(tenth))
    assert 150 < len(set(tenth)) < 250
    assert set(users(percent=2.5)) < set(tenth)
    assert len(set(users(percent=10, salt="other")) & set(tenth)) < 60
    assert (len(users(percent=0)), len(users(percent=100))) == (0, 4000)
    assert len(users(percent=50, by="event")) in (0, 4000)


def test_a_sample_draws_a_number_however_it_is_written(tmp_path):
    events = [track(properties={"id": spell(number)}) for number in range(40) for spell in (int, float)]
    records = preview(tmp_path, [{"sample": {"percent": 50, "by": "properties.id"}}], events).records
    assert 0 < len(records) == 2 * len({record["properties"]["id"] for record in records}) < 80


def test_pick_keeps_the_named_fields_and_what_the_record_is(tmp_path):
    event = track(properties={"a": {"x": 1, "y": 2}, "b": 3, "items": [{"sku": "s", "n": 1}, {"n": 2}]})
    steps = [{"pick": ["properties", "userId"]}, {"pick": ["properties.a.x", "properties.items[*].sku", "absent.x"]}]
    (record,) = preview(tmp_path, steps, [event]).records
    assert record.pop("properties") == {"a": {"x": 1}, "items": [{"sku": "s"}]}
    assert set(record) == {"type", "event", "fingerprint", "source", "receivedAt", "timestamp"}


def test_rename_swaps_moves_and_works_inside_lists(properties):
    names = {"a": "b", "b": "a", "c": "deep.er.c", "l[*].id": "l[*].sku", "l[0].n": "first", "absent": "a2"}
    steps = [{"rename": {f"properties.{old}": f"properties.{new}" for old, new in names.items()}}]
    assert properties(steps, {"a": 1, "b": 2, "c": [3], "l": [{"id": 4, "n": 5}, {"id": 6}, 7]}) == [
        {"a": 2, "b": 1, "deep": {"er": {"c": [3]}}, "l": [{"sku": 4}, {"sku": 6}, 7], "first": 5}
    ]


def test_default_fills_what_is_missing_or_null_with_the_type_as_written(properties, tmp_path):
    values = {"zip": "123", "n": 123, "on": False, "tags": [], "o": {"k": None}}
    steps = [{"default": {f"properties.{name}": value for name, value in values.items()} | {"properties.l[*].n": 1}}]
    given = {"zip": "", "n": 0, "on": None, "l": [{}, {"n": 2}]}
    assert properties(steps, None, given) == [values, values | {"zip": "", "n": 0, "l": [{"n": 1}, {"n": 2}]}]
    assert preview(tmp_path, steps, [track(properties="text")]).reasons == ["not_an_object"]


CASTS = {
    "number": {'" 1.50 "': "1.50", '"+007"': "7", '"-.5"': "-0.5", '"5."': "5", '"1E3"': "1E3", "true": "1"}
    | {'""': "null", "null": "null", '"1,5"': None, '"NaN"': None, '"0x10"': None, '"."': None, "[1]": None},
    "integer": {'"9007199254740993"': "9007199254740993", "12.0": "12", "1.5e3": "1500", '"-0"': "0", "100e-2": "1"}
    | {"12.5": None, "1e-1": None, "1e999999999": None, '"12 kg"': None},
    "string": {"18446744073709551615": '"18446744073709551615"', "false": '"false"', '{"a":1}': r'"{\"a\":1}"'},
    "boolean": {'"Yes"': "true", '"FALSE"': "false", "1": "true", "0": "false", "2": None, '"maybe"': None},
    "time": dict.fromkeys(['"2026-12-01 12:00:00+01:00"', "1796122800", "1796122800000"], '"2026-12-01T11:00:00.000Z"')
    | {'"01/02/2026"': None, "-1": None, "1e30": None, "true": None},
}


@pytest.mark.parametrize("kind", CASTS)
def test_cast_is_exact_or_a_dead_letter(tmp_path, kind):
    result = preview(tmp_path, [{"cast": {"properties.v": kind}}], [raw(f'{{"v":{given}}}') for given in CASTS[kind]])
    wanted = [made for made in CASTS[kind].values() if made]
    assert [line.split('"properties":{"v":')[1].split('},"type"')[0] for line in result.lines] == wanted
    assert result.reasons == ["cast_failed"] * (len(CASTS[kind]) - len(wanted))


def test_normalise_knows_unicode(properties):
    forms = {"a": ["trim", "lower"], "b": ["collapse", "upper"], "c": "nfc", "n": "lower"}
    steps = [{"normalise": {f"properties.{name}": form for name, form in forms.items()}}]
    given = {"a": "\u00a0 JÖRG@Example.COM\n", "b": 'é \t\u3000"x"\0', "c": "e\u0301", "n": 1}
    assert properties(steps, given) == [{"a": "jörg@example.com", "b": 'É "X"\0', "c": "é", "n": 1}]


def test_hash_is_hmac_of_the_text_however_it_is_written(tmp_path):
    values = ["42", '"42"', r'"\u0034\u0032"', '""', "null"]
    result = preview(tmp_path, [hashing("properties.v", "properties.v")], [raw(f'{{"v":{v}}}') for v in values])
    assert [record["properties"]["v"] for record in result.records] == [digest("42")] * 3 + ["", None]


@pytest.mark.parametrize("conceal", [hashing, lambda *fields: {"remove": list(fields)}], ids=["hash", "remove"])
def test_no_copy_of_a_concealed_value_stays(tmp_path, conceal):
    mail = "ada@example.com"
    events = [
        raw(f'{{"mail":"{mail}","m\\u0061il":"{mail}","to":["{mail}","{mail}"]}}'),
        raw('{"other":1}', f'"properties":{{"mail":"{mail}"}},'),
        {"type": "identify", "userId": "u", "context": {"traits": {"email": mail, "plan": "pro"}}},
        track(userId=mail, messageId=f"{mail}-17"),
    ]
    step = conceal("userId", "properties.mail", "properties.to[*]", "context.traits.email")
    result = preview(tmp_path, [step], events)
    assert len(result.lines) == len(events)
    assert mail not in "".join(result.lines)
    assert result.records[2]["traits"]["plan"] == "pro"


@pytest.mark.parametrize("conceal", [hashing, lambda *fields: {"remove": list(fields)}], ids=["hash", "remove"])
def test_a_copy_among_the_traits_goes_though_it_differs_or_stands_alone(tmp_path, conceal):
    context = {"traits": {"email": " Private@Example.com", "userId": "private-7", "anonymousId": "private-8"}}
    ids = {"userId": "private-7", "anonymousId": "private-8", "context": context}
    steps = [
        {"normalise": {"traits.email": ["trim", "lower"]}},
        conceal("userId", "anonymousId", "traits.email"),
        {"remove": "context.traits.email", "if": 'type == "page"'},
    ]
    result = preview(tmp_path, steps, [{"type": "identify"} | ids, track(**ids)])
    assert len(result.lines) == 2
    assert "private" not in "".join(result.lines).lower()


@pytest.mark.parametrize("field", ["person.emailHash", "person"])
def test_a_value_that_was_renamed_or_respelled_is_concealed_where_it_was_before(tmp_path, field):
    mail = "Private@Example.com"
    steps = [
        {"rename": {"traits": "person"}},
        {"rename": {"person.email": "person.emailHash"}},
        {"normalise": {"userId": "lower"}},
        hashing(field, "userId"),
    ]
    identify = {"type": "identify", "userId": "u", "context": {"traits": {"email": mail}}}
    result = preview(tmp_path, steps, [identify, track(userId=mail, messageId=f"{mail}-17")])
    assert len(result.lines) == 2
    assert "private" not in "".join(result.lines).lower()


def test_a_groups_traits_are_not_the_users(tmp_path):
    event = {"type": "group", "userId": "u", "traits": {"name": "Acme", "email": "a@b.c"}}
    event["context"] = {"traits": {"name": "Ada", "email": "a@b.c"}}
    (record,) = preview(tmp_path, [{"remove": ["context.traits.name", "context.traits.email"]}], [event]).records
    assert (record["traits"], record["context"]["traits"]) == ({"name": "Acme"}, {})


@pytest.mark.parametrize("more", [{}, {"if": "exists(userId)"}], ids=["always", "if"])
def test_a_trait_that_two_steps_name_is_hashed_once(tmp_path, more):
    event = {"type": "identify", "userId": "u", "context": {"traits": {"email": "a@b.c"}}}
    steps = [hashing("traits.email") | more, hashing("context.traits.email") | more]
    (record,) = preview(tmp_path, steps, [event]).records
    assert record["traits"]["email"] == record["context"]["traits"]["email"] == digest("a@b.c")


def test_ip_steps_agree_with_pythons(tmp_path):
    rng = random.Random(1)
    addresses = [ipaddress.ip_address(rng.randbytes(size)) for size in [4, 16] * 20]
    steps = [{"ip_to_integer": {"into": "number"}}, {"truncate_ip": {"v4_bits": 20, "v6_bits": 53}}]
    texts = [*map(str, addresses), "::ffff:192.0.47.1", "", "192.0.2", "localhost"]
    result = preview(tmp_path, steps, [track(context={"ip": text}) for text in texts])
    networks = [ipaddress.ip_network((one, 20 if one.version == 4 else 53), strict=False) for one in addresses]
    wanted = [(int(one), str(network.network_address)) for one, network in zip(addresses, networks, strict=True)]
    got = [(record.get("number"), record["context"]["ip"]) for record in result.records]
    assert got == [*wanted, (0xC0002F01, "192.0.32.0"), (None, "")]
    assert result.reasons == ["invalid_ip"] * 2


URLS = {
    "HTTPS://me:pw@Shop.Example:8443/a%20b/?q=caf%C3%A9+x&q=2&flag&UTM_Source=news&utm_campaign=may#top?x": {
        "scheme": "https",
        "host": "shop.example",
        "port": 8443,
        "path": "/a%20b/",
        "query": {"q": "café x", "flag": "", "UTM_Source": "news", "utm_campaign": "may"},
        "campaign": {"source": "news", "name": "may"},
        "fragment": "top?x",
    },
    "http://[::1]": {"scheme": "http", "host": "[::1]", "path": "/"},
    '//ü x|"?a[]=%FF%22%00&b=100%': {"path": '//ü x|"', "query": {"a[]": '\ufffd"\0', "b": "100%"}},
    "": None,
}


def test_url_takes_what_browsers_and_logs_send(tmp_path):
    result = preview(tmp_path, [{"url": None}], [track(context={"page": {"url": url}}) for url in URLS])
    assert [record.get("url") for record in result.records] == list(URLS.values())


def random_value(rng, depth):
    kind = rng.randrange(5 if depth else 2)
    if kind < 2:
        return rng.choice([None, True, 2**63, 'q"\\', "", 0.5])
    if kind == 2:
        return [random_value(rng, depth - 1) for _ in range(rng.randrange(3))]
    return {name: random_value(rng, depth - 1) for name in rng.sample("abc", rng.randrange(4))}


def model(event, kind, names):
    """Applies a step to the field `names`. False if it must fail."""
    node = event
    for name in names[:-1]:
        if kind == "default" and node.get(name) is None:
            node[name] = {}
        node = node.get(name)
        if not isinstance(node, dict):
            return kind != "default"
    if kind == "default" and node.get(names[-1]) is None:
        node[names[-1]] = {"b": 1}
    elif kind == "remove":
        node.pop(names[-1], None)
    elif kind == "rename" and names[-1] in node:
        event["a"] = node.pop(names[-1])
    return True


@pytest.mark.parametrize("seed", range(6))
def test_random_edits_agree_with_a_model(tmp_path, seed):
    rng = random.Random(seed)
    plan = [(rng.choice(["default", "remove", "rename"]), rng.choices("abc", k=rng.randint(1, 3))) for _ in range(8)]
    arguments = {"default": lambda f: {f: {"b": 1}}, "remove": lambda f: f, "rename": lambda f: {f: "a"}}
    steps = [{kind: arguments[kind](".".join(names))} for kind, names in plan]
    steps.insert(4, {"keep": "exists(userId)"})
    events = [track(**{name: random_value(rng, 3) for name in "abc"}) for _ in range(200)]
    result = preview(tmp_path, steps, events)
    wanted = [event for event in json.loads(json.dumps(events)) if all(model(event, *step) for step in plan)]
    assert wanted
    assert [as_sent(record) for record in result.records] == wanted
    assert len(result.dead) == len(events) - len(wanted)


@pytest.mark.parametrize(
    "condition",
    [
        "a.b == null or b[*] == true or c[1].a > 0.4",
        r"""a contains 9223372036854775808 or b.c startsWith 'q"\' or exists(c[*].b)""",
        'a.a != "" and exists(b.a) and exists(receivedAt) and not exists(source.x) and fingerprint < "8"',
    ],
)
def test_keep_agrees_with_where(tmp_path, condition):
    rng = random.Random(1)
    events = [track(messageId=str(n), **{name: random_value(rng, 3) for name in "abc"}) for n in range(500)]

    def chosen(**flow):
        return [record["messageId"] for record in preview_flows(tmp_path, [{"name": "f"} | flow], events).records]

    wanted = chosen(where=condition)
    assert 10 < len(wanted) < 400
    assert chosen(steps=[{"keep": condition}]) == wanted
