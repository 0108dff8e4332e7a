import pytest

from tests.hot.support import check, codes, output

SETTINGS = "parameters: {p: {type: json, default: {port: 80, hosts: [a], extra: {}, unset: null}}}\n"


def test_a_miss_lists_the_real_keys():
    [warning] = check(SETTINGS + output("{get_param: [p, colour]}"))
    assert (warning.code, warning.hint) == ("path-misses", "The keys are: port, hosts, extra, unset.")


@pytest.mark.parametrize(
    "value",
    [
        "{get_param: [p, extra, colour]}",
        "{get_param: [p, unset, colour]}",
        "{if: [{equals: [{get_param: [p, colour]}, '']}, a, b]}",
    ],
)
def test_a_look_up_of_something_optional_draws_nothing(value):
    assert check(SETTINGS + output(value)) == []


def test_a_near_spelling_is_a_mistake_even_where_the_result_is_tested():
    value = "{if: [{equals: [{get_param: [p, host]}, '']}, a, b]}"
    assert codes(SETTINGS + output(value)) == ["path-misses"]


@pytest.mark.parametrize(("key", "expected"), [("tasks", []), ("colour", ["path-misses"])])
def test_a_key_that_a_sibling_template_offers_is_optional(key, expected):
    files = {"a.yaml": output("{name: a}"), "b.yaml": output("{map_merge: [{name: b}, {tasks: []}]}")}
    main = "resources: {a: {type: a.yaml}}\n" + output(f"{{get_attr: [a, o, {key}]}}")
    assert codes(main, files=files) == expected


def test_a_key_at_another_depth_is_not_optional():
    main = "resources: {a: {type: a.yaml}}\n" + output("{get_attr: [a, o, port]}")
    assert codes(main, files={"a.yaml": output("{http: {port: 80}}")}) == ["path-misses"]
