"""The secret in these is `zq`, which is too short to be masked by its value."""

import json

import pytest

from tests.hot.support import group, holding, output, validated

HIDDEN = "parameters:\n  pw: {type: string, hidden: true, constraints: [length: {min: 9}]}\n"
CHILD = "resources: {a: {type: child.yaml}}"


def assert_masked(main, *environments, **options):
    report = validated(main, *environments, files={"child.yaml": HIDDEN}, **options).report
    assert report.diagnostics
    assert "zq" not in json.dumps(report.to_json())


@pytest.mark.parametrize("main", [HIDDEN, CHILD, "a: b: c", "parameters: {pw: {hidden: true"])
@pytest.mark.parametrize(
    "environment",
    [
        "parameter_defaults: {pw: zq, pw: zq}",
        "parameter_defaults: {a: &a zq, pw: *a, a: 1}",
        "parameter_defaults:\n  pw: zq: zq",
        "parameter_defaults:\n  pw: !zq",
        "parameter_defaults:\n  pw: *zq",
        "parameter_defaults:\n  pw: |\n    zq\n   zq",
        "parameter_defaults: {pw: zq}\nparameters: {passwd: zq}",
        "parameter_default: {pw: zq}",
        "pw: zq",
    ],
)
def test_a_secret_in_an_environment_is_masked_whatever_is_broken(main, environment):
    assert_masked(main, environment)


@pytest.mark.parametrize(
    "main",
    [
        "parameters: {pw: {type: number, hidden: true, default: zq}}",
        "parameters: {pw: {type: strng, hidden: true, default: zq}}",
        "parameters: {pw: {type: string, hiden: true, default: zq}}",
        "parameters: {pw: {type: string, hidden: true, defualt: zq}}",
        "paramters: {pw: {type: string, hidden: true, default: zq}}",
        "parameters:\n  pw:\n    hidden: true\n    default: zq: 1",
        "parameters: {pw: {type: json, hidden: true, default: {a: zq}}}\n"
        + output("{get_param: [pw, a, b]}"),
        "resources: {a: {type: child.yaml, properties: {pw: zq}}}",
        "resources: {a: {type: child.yaml, properties: {pwd: zq}}}",
        "resources: {a: {type: child.yaml, properties: {pw: {if: [true, zq, zq]}}}}",
        "resources: {a: {type: child.yaml, condition: false, stray: 1, properties: {pw: zq}}}",
        f"resources: {{a: {group('{type: child.yaml, properties: {pw: zq}}')}}}",
    ],
)
def test_a_secret_in_a_template_is_masked_whatever_is_broken(main):
    assert_masked(main)


@pytest.mark.parametrize(
    "definition",
    [
        holding("{get_param: {get_param: pw}}"),
        holding("{get_resource: {get_param: pw}}"),
        holding("{get_file: {get_param: pw}}"),
        holding("{get_param: [table, {get_param: pw}]}"),
        "{type: OS::Heat::RandomString, properties: {length: {get_param: pw}}}",
        "{type: OS::Heat::None, deletion_policy: {get_param: pw}}",
    ],
)
def test_a_secret_that_is_misused_is_masked(definition):
    main = "parameters: {pw: {type: string, hidden: true}, table: {type: json, default: {a: 1}}}\n"
    assert_masked(f"{main}resources: {{a: {definition}}}", parameters={"pw": "zq"})


def test_the_choices_for_a_secret_are_not_listed():
    main = "parameters:\n  pw:\n    type: string\n    hidden: true\n    constraints: [allowed_values: [zq]]"
    assert_masked(main, parameters={"pw": "other"})


def test_a_secret_that_yaml_misreads_is_not_spelt_out():
    [warning] = validated("parameters:\n  pin: {type: string, hidden: true, default: 0644}").diagnostics
    assert warning.code == "yaml-surprise"
    assert not any(
        text in json.dumps(warning.to_json()).replace(warning.stack_id, "") for text in ("644", "420")
    )


def test_a_look_up_of_a_secret_stays_readable():
    main = "resources: {a: {type: child.yaml, properties: {pw: {get_param: undefined}}}}"
    [error] = validated(main, files={"child.yaml": HIDDEN}).diagnostics
    assert error.snippet == main


@pytest.mark.parametrize("kind", ["zq", "zq.yaml", "Z::zq"])
@pytest.mark.parametrize(
    "definition",
    [
        group("{type: %s}"),
        "{type: OS::Heat::ResourceChain, properties: {resources: [%s]}}",
        "{type: OS::Heat::AutoScalingGroup, properties: {min_size: 1, max_size: 1, resource: {type: %s}}}",
    ],
)
def test_a_secret_that_is_the_type_of_a_member_is_masked(definition, kind):
    derived = f"{{str_replace: {{template: '{kind.replace('zq', '$')}', params: {{$: {{get_param: pw}}}}}}}}"
    main = f"parameters: {{pw: {{type: string, hidden: true}}}}\nresources:\n  g: {definition % derived}"
    registry = 'resource_registry: {"Z::z*": OS::Heat::Value}'
    assert_masked(main, registry, parameters={"pw": "zq"})
