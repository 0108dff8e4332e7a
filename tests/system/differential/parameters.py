"""Parameters: their types and constraints at the root, and what reaches them in a nested template."""

import json
from itertools import product

from orchweb.hot.custom_constraints import FORMATS
from orchweb.hot.versions import WALLABY
from tests.system.differential.cases import Case

VALUES = [
    *(None, True, False, 0, 1, -3, 2.0, 1.5),
    *("", "a", "a, b,", "1", " 7 ", "1.50", "1e3", "1_0", "0x1", "True", "yes", " off ", "null"),
    *('{"a": 1}', "[1]", '"a"', "{a: 1}"),
    *(
        [],
        ["a,b", "c"],
        ["a", None],
        [1, True],
        [["a"]],
        [{"k": "v", "n": 1}, {"k": None}],
        [{"k": "v"}, "a"],
    ),
    *({}, {"a": [1, None]}),
]
NEAR = {
    "string": ["", "a", "ab", "abc", "1", 1, 12, True, "ab\n"],
    "number": [0, 1, 2, 3, -1, 2.0, 2.5, "1", "4"],
    "boolean": [True, False, "yes", "false", 1],
    "comma_delimited_list": ["", "a", "a,b", "1,2", "a, b", ["a"], [1], ["a", "b", "c"]],
    "json": [{}, {"a": 1}, [1, 2], "[1]", "", '"ab"', "1"],
}
"""For each type, values on both sides of the constraints."""
CONSTRAINTS = {
    "range": [{"min": 1}, {"max": 2}, {"min": 0, "max": 2.5}, {"min": "1"}, {"min": 3, "max": 1}],
    "modulo": [
        {"step": 2, "offset": 1},
        {"step": -2, "offset": -1},
        {"step": "2", "offset": 0},
        {"step": 2.0, "offset": 0},
    ],
    "length": [{"min": 1}, {"max": 2}, {"min": 2, "max": 2}, {"min": "1"}, {"max": 2.0}],
    "allowed_values": [["a", "b"], [1, 2], ["1", "2"], [True], ["yes"], [2.0, "a"], [""]],
    "allowed_pattern": ["a", "a|ab", "[a-z]+$", "\\d*", "(?i)AB?", "^.{2}"],
}
SUITED = {
    "string": ["length", "allowed_values", "allowed_pattern"],
    "number": ["range", "modulo", "allowed_values"],
    "boolean": ["allowed_values"],
    "comma_delimited_list": ["length", "allowed_values"],
    "json": ["length"],
}
MALFORMED = [
    None,
    {},
    [],
    "(",
    1,
    {"min": "a"},
    {"min": 1.5},
    {"step": 0, "offset": 0},
    {"step": 2},
    {"least": 1},
]
ADDRESSES = [
    *("10.0.0.1", "10.1", "010.0.0.1", "10.0.0.256", "10.0.0.1 ", "fd00::1", "FD00:0::1", "::ffff:1.2.3.4"),
    *(
        "fe80::1%eth0",
        "10.0.0.0/8",
        "10.0.0.5/24",
        "10/8",
        "10.0.0.0/33",
        "10.0.0.0/255.0.0.0",
        "10.0.0.0/08",
    ),
    *("fd00::/64", "fd00::/064", "fd00::/ffff::", "fd00::/"),
]
NAMES = [
    "web",
    "Web",
    "a-b.test",
    "a.test.",
    "a..b",
    "-a",
    "a-",
    "a_b",
    "a.1",
    "a.1.",
    "1.",
    ".",
    "a\n",
    "a-\n",
]
NAMES += ["a" * 63, "a" * 64, *("a." * 126 + end for end in ("", "a", "aaa", "aaa.", "aaaa"))]
DATES = [
    "2020",
    "2020-01-02",
    "29990102T030405Z",
    " 2999-01-02 03:04 ",
    "2999-01-02T03:04:05.6+01:00",
    "2999-13-01",
]
FORMATTED = {
    **dict.fromkeys(["ip_addr", "net_cidr", "ip_or_cidr"], ADDRESSES),
    **dict.fromkeys(["dns_name", "dns_domain", "rel_dns_name"], NAMES),
    **dict.fromkeys(["iso_8601", "expiration"], DATES),
    "mac_addr": [
        "fa:16:3e:00:00:01",
        "FA-16-3E-0-0-1",
        "fa16.3e00.0001",
        "fa163e000001",
        "fa:16:3e",
        "fa:16:3e:00",
    ],
    "timezone": ["UTC", "Europe/Paris", "europe/paris", "Europe", "Mars/Olympus", "+01:00"],
    "cron_expression": [
        "* * * * *",
        "*/5 0 1-3 jan mon",
        "@daily",
        "* * * * * *",
        "* * *",
        "61 * * * *",
        "0 0 31 2 *",
    ],
    "json_string": ["1", '{"a": []}', "{a: 1}", "NaN", " "],
    "test_constr": [],
}


def parameter_cases(random):
    for number, (group, declaration, value) in enumerate(_settings(random)):
        name = f"parameter{number}"
        if group == "nested values":
            yield _nested(name, declaration, value)
            continue
        if group == "unused defaults":
            sections = {"parameters": {name: declaration}}
            yield Case(group, WALLABY, name, {"value": {"get_param": name}}, sections, given={name: value})
            continue
        given = group == "given values" or (group != "defaults" and random.random() < 0.5)
        sections = {"parameters": {name: declaration if given else declaration | {"default": value}}}
        output = {"value": {"get_param": name}}
        yield Case(group, WALLABY, name, output, sections, given={name: value} if given else {})


def _settings(random):
    for group, kind, value in product(["defaults", "given values", "nested values"], NEAR, VALUES):
        yield group, {"type": kind}, value
    for kind, key in product(NEAR, CONSTRAINTS):
        suited = (
            product(CONSTRAINTS[key], NEAR[kind])
            if key in SUITED[kind]
            else [(CONSTRAINTS[key][0], NEAR[kind][1])]
        )
        malformed = [(form, NEAR[kind][1]) for form in MALFORMED if key in SUITED[kind]]
        for form, value in [*random.sample(suited := list(suited), min(len(suited), 30)), *malformed]:
            yield "constraints", {"type": kind, "constraints": [{key: form}]}, value
    for kind, constraint in product(
        ["string", "comma_delimited_list"], [{"length": {"min": 1}}, {"allowed_values": ["a"]}]
    ):
        for default in NEAR[kind]:
            yield "unused defaults", {"type": kind, "constraints": [constraint], "default": default}, "a"
    for name in FORMATS:
        others = [("string", ""), ("number", 0), ("comma_delimited_list", "")]
        for kind, value in [*(("string", text) for text in FORMATTED[name]), *others]:
            yield "formats", {"type": kind, "constraints": [{"custom_constraint": name}]}, value


def _nested(name, declaration, value):
    file = f"{declaration['type']}.yaml"
    child = {
        "heat_template_version": WALLABY,
        "parameters": {"input": declaration},
        "outputs": {"received": {"value": {"get_param": "input"}}},
    }
    sections = {"resources": {name: {"type": file, "properties": {"input": value}}}}
    output = {"value": {"get_attr": [name, "received"]}}
    return Case("nested values", WALLABY, name, output, sections, files={file: json.dumps(child)})
