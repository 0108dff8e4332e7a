"""What a false condition leaves out is checked, for the mistakes that no values would mend."""

import pytest

from orchweb.engine.plan.planner import preview
from tests.hot.support import check, found, group, holding, output, validated

HEAD = """\
parameters:
  live: {type: boolean, default: false}
  size: {type: number, default: 0}
  settings: {type: json, default: {}}
conditions: {live: {get_param: live}, testing: {not: live}}
resources:
  here: {type: OS::Heat::Value, properties: {value: 1}}
"""
FILES = {
    "child.yaml": "parameters: {name: {type: string}, size: {type: number, default: 0}}\n"
    "resources: {disk: {type: OS::Cinder::Volume, properties: {size: {get_param: size}}}}\n"
    "outputs: {id: {value: {get_resource: disk}}}",
    "wrong.yaml": f"resources: {{a: {holding('{get_param: nothing}')}}}",
    "optional.yaml": HEAD + "  it: {condition: live, type: OS::Heat::Valu}",
    "endless.yaml": HEAD + "  again: {condition: live, type: endless.yaml}",
}


def off(definition, name="it"):
    return f"  {name}: {{condition: live, {definition.removeprefix('{')}\n"


def volume(size):
    return f"{{type: OS::Cinder::Volume, properties: {{size: {size}}}}}"


CHILD = "{type: child.yaml, properties: {name: a}}"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (off("{type: OS::Cinder::Volum}"), "unknown-type"),
        (off("{type: OS::Neutron::Network}"), "unknown-type"),
        (off("{type: OS::Nova::VirtualMachine}"), "unknown-type"),
        (off("{type: OS::Nvoa::Server}"), "unknown-type"),
        (off(volume("{if: [testing, 1, big]}")), "wrong-type"),
        (off("{type: absent.yaml}"), "missing-file"),
        (off("{type: OS::Heat::None, depends_on: hear}"), "unknown-resource"),
        (off(volume("big")), "wrong-type"),
        (off("{type: OS::Cinder::Volume, properties: {sise: 1}}"), "unknown-property"),
        (off(volume("{get_param: sise}")), "unknown-parameter"),
        (off(volume("{get_parm: size}")), "wrong-type"),
        (off(volume("{get_attr: [here, valu]}")), "unknown-attribute"),
        (off("{type: child.yaml}"), "missing-property"),
        (off("{type: child.yaml, properties: {nmae: a}}"), "unknown-property"),
        (off(CHILD) + off(holding("{get_attr: [it, di]}"), "reader"), "unknown-output"),
        (off(group(CHILD)) + off(holding("{get_attr: [it, di]}"), "reader"), "unknown-output"),
        (off(group(volume("big"), count=5000)), "wrong-type"),
        (f"  it: {holding('{if: [live, {get_resource: hear}, 1]}')}\n", "unknown-resource"),
        (
            f"  it: {holding('{if: [testing, 1, {if: [testing, 2, {get_param: sise}]}]}')}\n",
            "unknown-parameter",
        ),
        (f"  it: {volume('{if: [live, big, 1]}')}\n", "wrong-type"),
        (output("{if: [live, {get_attr: [here, valu]}, 1]}"), "unknown-attribute"),
        (output("{get_resource: hear}") + "    condition: live\n", "unknown-resource"),
    ],
)
def test_a_mistake_in_a_branch_that_is_off_is_one_warning(text, code):
    assert [diagnostic[:2] for diagnostic in found(HEAD + text, files=FILES, deploying=True)] == [
        ("warning", code)
    ]


@pytest.mark.parametrize(
    "text",
    [
        off(volume("{get_param: size}")),
        off(volume("{get_param: [settings, size]}")),
        off(holding("{str_split: [',', {get_param: [settings, hosts]}, 3]}")),
        off(CHILD) + off(holding("{get_attr: [it, id]}"), "reader"),
        off(volume(1)) + f"  reader: {holding('{if: [live, {get_attr: [it, size]}, 0]}')}\n",
        off(volume("{if: [live, 1, '']}")),
        off("{type: Site::Backup}"),
        off("{type: OS::Zaqar::Queue}"),
        off("{type: https://example.com/child.yaml}"),
        off("{type: endless.yaml}"),
        f"  nodes: {group(holding(1), count='{get_param: size}')}\n"
        + off(holding("{get_attr: [nodes, resource.1]}")),
        off(group(holding(1), count=3)) + off(holding("{get_attr: [it, resource.2.value]}"), "reader"),
        "  never: {condition: false, type: OS::Cinder::Volum}\n",
        output("{if: [true, 1, {get_param: sise}]}"),
    ],
)
def test_what_other_values_would_make_right_draws_nothing(text):
    assert found(HEAD + text, files=FILES, deploying=True) == []


def test_a_wrong_value_in_the_branch_that_is_taken_is_only_an_error():
    text = HEAD + f"  it: {volume('{if: [testing, big, 1]}')}\n"
    assert found(text) == [("error", "wrong-type", "main.yaml", 8)]


def test_both_values_are_checked_while_a_condition_is_unknown():
    text = HEAD.replace(", default: false", "") + f"  it: {volume('{if: [live, big, 1]}')}\n"
    assert found(text) == [("warning", "wrong-type", "main.yaml", 8)]


def test_a_child_that_is_off_is_checked_and_named_with_its_parents():
    [warning] = check(HEAD + off("{type: wrong.yaml}"), files=FILES)
    assert (warning.file, warning.is_error, warning.resource) == ("wrong.yaml", False, "it.a")
    assert "a condition leaves this out" in warning.hint


def test_a_branch_of_a_template_that_many_members_share_is_checked_once():
    validation = validated(f"resources: {{nodes: {group('{type: optional.yaml}', count=30)}}}", files=FILES)
    assert [(warning.code, warning.file) for warning in validation.occurrences] == [
        ("unknown-type", "optional.yaml")
    ]


def test_a_mistake_that_is_reached_elsewhere_is_not_told_again():
    text = HEAD + off("{type: wrong.yaml}") + "  real: {type: wrong.yaml}\n"
    assert found(text, files=FILES) == [("error", "unknown-parameter", "wrong.yaml", 1)]


def test_a_branch_that_is_off_is_no_part_of_the_plan():
    validation = validated(HEAD + off(CHILD) + off(group(CHILD), "nodes"), files=FILES, deploying=True)
    assert [state.name for state in validation.root.walk()] == ["here"]
    assert len(preview(validation).changes) == 1


def test_a_secret_that_is_given_to_a_child_that_is_off_stays_hidden():
    child = "parameters: {key: {type: number, hidden: true}}"
    [warning] = check(
        HEAD + off("{type: keeper.yaml, properties: {key: sesame42}}"), files={"keeper.yaml": child}
    )
    assert "sesame42" not in str(warning.to_json())
