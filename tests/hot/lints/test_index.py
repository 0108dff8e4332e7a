import pytest

from tests.hot.support import check, codes, group, holding

ZONES = "parameters: {zones: {type: json, default: [north, south]}}\n"


@pytest.mark.parametrize(
    ("definition", "says"),
    [
        (holding("{get_param: [zones, '%index%']}"), "get_param runs before"),
        (holding("{digest: [md5, {list_join: ['-', [a, '%index%']]}]}"), "digest runs before"),
        (holding("{if: [{equals: ['%index%', '0']}, leader, follower]}"), "equals runs before"),
        (holding("{'disk%index%': 1}"), "in a key"),
        ("{type: OS::Heat::None, metadata: {name: 'node-%index%'}}", "in metadata"),
    ],
)
def test_the_index_is_not_replaced_everywhere_in_a_member(definition, says):
    [warning] = check(f"{ZONES}resources: {{g: {group(definition)}}}")
    assert warning.code == "index-not-replaced"
    assert says in warning.message


def test_a_group_may_have_an_index_of_its_own():
    member = group(holding("{get_param: [zones, __n__]}"), index_var="__n__")
    [warning] = check(f"{ZONES}resources: {{g: {member}}}")
    assert "__n__" in warning.message


def test_a_member_s_template_never_sees_the_index():
    files = {"node.yaml": f"resources: {{name: {holding('node-%index%')}}}"}
    [warning] = check(f"resources: {{g: {group('{type: node.yaml}')}}}", files=files)
    assert (warning.code, warning.file) == ("index-not-replaced", "node.yaml")


def test_a_group_with_another_variable_leaves_the_usual_one():
    member = group(holding("node-%index%"), index_var="__n__")
    assert codes(f"resources: {{g: {member}}}") == ["index-not-replaced"]


@pytest.mark.parametrize(
    "resources",
    [
        {"g": group(holding("node-%index%"))},
        {"g": group(holding("{str_replace: {template: node-N, params: {N: '%index%'}}}"))},
        {"g": group(group("{type: OS::Heat::None, metadata: {rack: '%index%'}}", index_var="__n__"))},
        {"g": group(group(holding("node-%index%")))},
        {"form": holding("node-%index%"), "g": group(holding("{get_attr: [form, value]}"))},
        {"names": holding("{repeat: {for_each: {'%index%': [a]}, template: node-%index%}}")},
    ],
)
def test_an_index_that_is_replaced_draws_nothing(resources):
    assert check("resources:\n" + "".join(f"  {name}: {text}\n" for name, text in resources.items())) == []
