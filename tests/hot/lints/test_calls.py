import pytest

from tests.hot.support import check, codes, output

OLD = "heat_template_version: 2014-10-16\n"


@pytest.mark.parametrize(
    ("value", "since"),
    [
        ("{map_merge: [{a: 1}]}", "2016-04-08"),
        ("{if: [big, 1, 2]}", "2016-10-14"),
        ("{repeat: {for_each: {x: [a]}, template: x}}", "2015-04-30"),
        ("{digest: [md5, a]}", "2015-04-30"),
        ("{filter: [[a], [a, b]]}", "2017-02-24"),
        ("[{a: {yaql: {expression: '1'}}}]", "2016-10-14"),
    ],
)
def test_a_function_too_new_for_the_version_names_the_version_that_it_needs(value, since):
    [warning] = check(OLD + output(value))
    assert (warning.severity, warning.code, warning.line) == ("warning", "function-as-data", 4)
    assert since in warning.message


@pytest.mark.parametrize(
    ("value", "says"),
    [
        ("{get_parm: p}", "Did you mean get_param?"),
        ("{get-param: p}", "Did you mean get_param?"),
        ("{GetParam: p}", "Did you mean get_param?"),
        ("{get_attribute: [a, b]}", "Did you mean get_attr?"),
        ("{str_repalce: {template: a}}", "Did you mean str_replace?"),
        ("{repaet: {for_each: {}}}", "Did you mean repeat?"),
        ("{get_param:p}", "a colon and a space"),
        ("{get_attr: a, b}", "in brackets"),
        ("{list_join: [a, [b]], port: 80}", "indentation of port"),
        ("{'Fn::GetAtt': [a, b]}", "CloudFormation"),
        ("{equals: [1, 2]}", "only in a condition"),
        ("{not: {equals: [1, 2]}}", "only in a condition"),
        ("{and: [big, big]}", "only in a condition"),
        ("{if: [{equals: [{get_parm: p}, 1]}, 1, 2]}", "Did you mean get_param?"),
    ],
)
def test_a_mistyped_call_is_one_warning(value, says):
    [warning] = check("conditions: {big: true}\n" + output(value))
    assert warning.code == "function-as-data"
    assert says in f"{warning.message} {warning.hint}"


@pytest.mark.parametrize(
    "value",
    [
        "{get_url: {url: a}}",
        "{get_input: port}",
        "{filter: name}",
        "{digest: sha256}",
        "{repeat: 3, name: a}",
        "{if: eth0}",
        "{or: [{metric: cpu}, {metric: disk}]}",
        "{not: {type: string}}",
        "{yaml: {expression: a, data: b}, more: c}",
        "{heat_template_version: newton, outputs: {a: {value: {map_merge: []}}}}",
    ],
)
def test_ordinary_data_draws_nothing(value):
    assert check(OLD + output(value)) == []


def test_a_call_in_a_default_or_an_environment_is_not_evaluated():
    main = "parameters: {a: {type: json, default: {get_param: b}}, b: {type: json}}"
    assert codes(main, "parameters: {b: {get_file: x}}") == ["function-as-data"] * 2


@pytest.mark.parametrize(
    "main",
    [
        "resources: {a: {type: OS::Heat::RandomString, properties: {length: {get_parm: p}}}}",
        "resources: {a: {type: OS::Heat::RandomString, properties: {get_parm: p}}}",
        "resources: {a: {type: OS::Heat::Value, properties: {value: {list_join: [a, {get_parm: p}]}}}}",
        "conditions: {a: {get_parm: p}}",
        "resources: {a: {type: OS::Heat::None, condition: {get_parm: p}}}",
    ],
)
def test_a_mistyped_call_that_causes_an_error_is_its_hint(main):
    [error] = check(main)
    assert error.is_error
    assert "Did you mean get_param?" in error.hint
