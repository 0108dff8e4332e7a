import pytest

from tests.hot.support import check, codes, found, group, output

TEXT = "parameters: {p: {type: string}}"


@pytest.mark.parametrize(
    ("written", "text"),
    [("0644", "420"), ("no", "False"), ("On", "True"), ("1.10", "1.1"), ("22:22", "1342"), ("0x1F", "31")],
)
def test_a_default_that_changes_its_text_says_what_it_becomes(written, text):
    [warning] = check(f"parameters:\n  p:\n    type: string\n    default: {written}")
    assert (warning.code, warning.line) == ("yaml-surprise", 4)
    assert written in warning.message
    assert f'"{text}"' in warning.message


@pytest.mark.parametrize(
    "main",
    [
        "parameters: {p: {type: comma_delimited_list, default: [se, no]}}",
        "parameters: {p: {type: string, constraints: [allowed_values: [auto, off]]}}",
        "resources: {a: {type: OS::Heat::RandomString, properties: {salt: 0644}}}",
        "resources: {a: {type: OS::Heat::RandomString, properties: {character_sequences: [sequence: 0123]}}}",
        "resources: {a: {type: OS::Heat::Value, properties: {type: string, value: 0644}}}",
        "resources: {a: {type: child.yaml, properties: {p: 0644}}}",
        f"resources: {{a: {group('{type: child.yaml, properties: {p: 0644}}')}}}",
        output("{str_replace: {template: chmod MODE, params: {MODE: 0644}}}"),
        output("{on: push}"),
    ],
)
def test_every_way_to_text_is_watched(main):
    assert codes(main, files={"child.yaml": TEXT}) == ["yaml-surprise"]


def test_an_environment_s_value_is_judged_by_the_template_that_takes_it():
    main = "resources: {a: {type: child.yaml}}"
    assert found(main, "parameter_defaults:\n  p: 1.10", files={"child.yaml": TEXT}) == [
        ("warning", "yaml-surprise", "env.yaml", 2)
    ]


@pytest.mark.parametrize(
    "main",
    [
        "parameters: {p: {type: string, default: '0644'}}",
        "parameters: {p: {type: string, default: 8080}, q: {type: string, default: true}}",
        "parameters: {p: {type: boolean, default: no}, q: {type: number, default: 1.10}}",
        output("{enabled: yes, mode: 0644, 80: http, true: a}"),
    ],
)
def test_values_that_keep_their_meaning_draw_nothing(main):
    assert check(main) == []


@pytest.mark.parametrize(
    ("declared", "condition", "expected"),
    [
        ("boolean, default: false", "{equals: [{get_param: p}, 'True']}", ["never-equal"]),
        ("string, default: 'false'", "{equals: [true, {get_param: p}]}", ["never-equal"]),
        ("number, default: 2", "{not: {equals: [{get_param: p}, '0']}}", ["never-equal"]),
        ("json, default: 2", "{equals: [{get_param: p}, '']}", []),
        ("boolean, default: false", "{equals: [{get_param: p}, true]}", []),
        ("boolean, default: no", "{or: [equals: [{get_param: p}, 'true'], equals: [{get_param: p}, 1]]}", []),
    ],
)
def test_text_never_equals_the_boolean_or_number_that_it_spells(declared, condition, expected):
    assert codes(f"parameters: {{p: {{type: {declared}}}}}\nconditions: {{c: {condition}}}") == expected
