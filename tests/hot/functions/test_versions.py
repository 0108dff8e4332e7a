import pytest

from orchweb.hot.evaluation.expressions import Call
from orchweb.hot.functions import FUNCTIONS
from orchweb.hot.template.expression_parser import parse
from orchweb.hot.versions import FIRST, JUNO, KILO, LIBERTY, MITAKA, NEWTON, OCATA, PIKE, VERSIONS
from tests.hot.functions.support import TOP

WITHDRAWN = {
    JUNO: "Ref Fn::Join Fn::Split Fn::Replace Fn::Base64 Fn::GetAZs Fn::MemberListToMap Fn::ResourceFacade",
    LIBERTY: "Fn::Select",
}
ADDED = {
    FIRST: "get_param get_resource get_attr get_file list_join str_replace resource_facade "
    + " ".join(WITHDRAWN.values()),
    KILO: "repeat digest",
    LIBERTY: "str_split",
    MITAKA: "map_merge",
    NEWTON: "if yaql map_replace",
    OCATA: "filter str_replace_strict",
    PIKE: "make_url list_concat list_concat_unique contains str_replace_vstrict",
}
ADDED_TO_CONDITIONS = {NEWTON: "equals not and or get_param", PIKE: "contains yaql"}


def up_to(version, table):
    return {name for since, names in table.items() if since <= version for name in names.split()}


def calls(version, condition=False):
    """The names that are taken as calls, and those of them that are refused as unavailable."""
    parsed = {name: parse({name: None}, TOP, version, condition=condition) for name in FUNCTIONS}
    problems = {name: call.problem for name, call in parsed.items() if isinstance(call, Call)}
    refused = {
        name for name, found in problems.items() if found and found.code.name == "unavailable-function"
    }
    return set(problems), refused


@pytest.mark.parametrize("version", VERSIONS)
def test_each_version_has_exactly_its_own_functions(version):
    assert calls(version) == (up_to(version, ADDED), up_to(version, WITHDRAWN))


@pytest.mark.parametrize("version", [version for version in VERSIONS if version >= NEWTON])
def test_a_condition_refuses_the_other_functions_of_its_version(version):
    allowed, others = up_to(version, ADDED_TO_CONDITIONS), up_to(version, ADDED)
    assert calls(version, condition=True) == (allowed | others, others - allowed)


def test_a_map_with_a_second_key_is_data():
    data = {"get_param": "name", "other": 1}
    assert parse(data, TOP, PIKE) is data
