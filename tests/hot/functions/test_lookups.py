import pytest

from orchweb.hot.evaluation.dependencies import references
from orchweb.hot.template.expression_parser import parse
from orchweb.hot.values import Unknown
from orchweb.hot.versions import FIRST, KILO, WALLABY
from tests.hot.functions.support import TOP, Resources, evaluate, make_scope, problem_of, value_of


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("get_param: name", "web"),
        ("get_param: [config, disks, '0', size]", 10),
        ("get_param: [config, empty]", None),
        ("get_param: [name, -1]", "b"),
        ("get_resource: server", "server-id"),
        ("get_attr: [server, networks, private, 0]", "10.0.0.5"),
        ("get_attr: [server]", Resources.ATTRIBUTES),
        ("get_attr: [pending, name]", Unknown('{"get_attr": ["pending", "name"]}')),
        ("get_file: setup.sh", "echo hello\n"),
    ],
)
def test_a_name_is_looked_up(source, expected):
    assert value_of(source) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("get_param: [config, disk]", ""),
        ("get_param: [ports, 2]", ""),
        ("get_attr: [server, networks, public]", None),
        ("get_attr: [server, networks, private, '0']", None),
    ],
)
def test_a_path_that_misses_gives_what_heat_gives_with_a_warning(source, expected):
    outcome = evaluate(source)
    assert (outcome.value, outcome.codes) == (expected, ["path-misses"])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("get_param: nmae", "unknown-parameter: There is no parameter nmae. Did you mean name?"),
        ("get_param: []", "bad-argument"),
        ("get_resource: [server]", "unknown-resource"),
        ("get_attr: server", "malformed-call"),
        ("get_file: gone.sh", "missing-file"),
        ("resource_facade: metdata", "malformed-call"),
        ("resource_facade: metadata", "bad-argument: resource_facade works only in a nested template"),
    ],
)
def test_a_mistake_is_named(source, expected):
    assert problem_of(source).startswith(expected)


def test_get_attr_needs_an_attribute_before_liberty():
    assert "allowed from heat_template_version 2015-10-15" in problem_of("get_attr: [server]", KILO)


def test_a_nested_template_sees_its_facade():
    assert value_of("resource_facade: metadata", facade={"metadata": {"a": 1}}) == {"a": 1}


@pytest.mark.parametrize(
    ("version", "data", "expected"),
    [
        (
            WALLABY,
            [{"get_resource": "server"}, {"a": {"get_attr": ["pending", "name"]}}],
            ["server", "pending"],
        ),
        (WALLABY, {"get_resource": {"get_param": "name"}}, ["web"]),
        (WALLABY, {"if": ["never", {"get_resource": "server"}, {"get_resource": "pending"}]}, ["pending"]),
        (WALLABY, {"if": ["maybe", {"get_resource": "server"}]}, []),
        (FIRST, [{"Ref": "name"}, {"Ref": "pending"}], ["pending"]),
    ],
)
def test_only_resources_that_are_sure_to_be_read_are_dependencies(version, data, expected):
    found = references(parse(data, TOP, version), make_scope(version))
    assert [reference.resource for reference in found] == expected
