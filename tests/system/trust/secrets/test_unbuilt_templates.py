"""What is given to a hidden parameter reaches no reader, whether or not its template is ever built."""

import json

import pytest

from orchweb.accounts.models import Role
from tests.api.support import Api, row_of, text
from tests.support import hot, new_member, resource
from tests.system.trust.visitors import Visitor

DB = hot(parameters={"pw": text(hidden=True), "user": text("nobody")})
OFF = {"condition": False}


def member_of(kind, given, **properties):
    key = "resource" if kind == "AutoScalingGroup" else "resource_def"
    return resource(kind, **properties, **{key: {"type": "db.yaml", "properties": given}})


def unbuilt(given):
    """The ways for a resource to lead to `DB` without building it."""
    empty = member_of("ResourceGroup", given, count=1)
    late = {"get_attr": ["bad", "output"]}
    return {
        "switched off": resource("db.yaml", **given) | OFF,
        "blocked": resource("db.yaml", "bad", **given),
        "mapped": resource("My::Db", **given) | OFF,
        "mapped to nothing": resource("My::Stub", **given),
        "mapped over a built-in type": resource("OS::Trove::Instance", **given) | OFF,
        "chosen by if": {"type": "db.yaml", "properties": {"if": [True, given, {}]}} | OFF,
        "in an empty group": member_of("ResourceGroup", given, count=0),
        "in a group in a group": resource("ResourceGroup", resource_def=empty) | OFF,
        "in a scaling group": member_of("AutoScalingGroup", given, min_size=0, max_size=1) | OFF,
        "in a chain": resource("ResourceChain", resources=["db.yaml"], resource_properties=given) | OFF,
        "of a type not yet known": resource(
            "ResourceGroup", resource_def={"type": late, "properties": given}
        ),
        "remote": resource("Stack", template={"get_file": "db.yaml"}, parameters=given) | OFF,
        "remote and inline": resource("Stack", template=DB, parameters=given) | OFF,
    }


def create(member, way, given=None, declared=None, *, env=None, **fields):
    resources = {"bad": resource("TestResource", fail=True), "it": unbuilt(given or {})[way]}
    registry = {"My::Db": "db.yaml", "My::Stub": "OS::Heat::None", "OS::Trove::Instance": "db.yaml"}
    sources = {"files": {"db.yaml": DB}, "environment": {"resource_registry": registry} | (env or {})}
    main = hot(resources, parameters=declared or {})
    return Api(member).create(main, template_name="main.yaml", **{} if "inline" in way else sources, **fields)


def routes_holding(secret, member, stack):
    operation = row_of(stack).operation_id
    urls = [f"{stack}/{part}" for part in ("environment", "template", "files", "export", "operations")]
    urls += [f"{stack}/operations/{operation}", f"{stack}/diagnosis"]
    page = f"/stacks/{row_of(stack).pk}/"
    urls += [f"{page}?file=main.yaml", f"{page}history/?operation={operation}"]
    urls += [f"{page}?node={row.pk}" for row in row_of(stack).resources.filter(name="it")]
    visitor = Visitor(member)
    answers = {url.removeprefix(stack): visitor.send("GET", url) for url in urls}
    assert {answer.status for answer in answers.values()} == {200}
    return [url for url, answer in answers.items() if secret in answer.text]


@pytest.fixture
def reader(member):
    return new_member(member.project, Role.READER)


@pytest.mark.parametrize("secret", ["q~7", "plover-anvil"])
@pytest.mark.parametrize("way", unbuilt({}))
def test_a_property_is_hidden(way, secret, member, reader):
    stack = create(member, way, {"pw": secret, "user": "public-name"})
    assert "/template" in routes_holding(secret, member, stack)
    assert routes_holding(secret, reader, stack) == []
    assert "/template" in routes_holding("public-name", reader, stack)


@pytest.mark.parametrize("secret", ["q~7", "plover-anvil"])
@pytest.mark.parametrize("way", ["switched off", "blocked", "mapped to nothing", "in a chain", "remote"])
def test_a_parameter_default_is_hidden(way, secret, member, reader):
    stack = create(member, way, env={"parameter_defaults": {"pw": secret, "user": "public-name"}})
    assert routes_holding(secret, reader, stack) == []
    assert "/environment" in routes_holding("public-name", reader, stack)


@pytest.mark.parametrize("source", ["default", "request", "environment"])
def test_a_parameter_that_is_passed_whole_to_a_hidden_one_is_hidden(source, member, reader):
    secret = {"word": "plover-anvil"}
    stack = create(
        member,
        "switched off",
        {"pw": {"get_param": "word"}},
        {"word": text("plover-anvil" if source == "default" else None)},
        env={"parameters": secret} if source == "environment" else None,
        parameters=secret if source == "request" else {},
    )
    assert routes_holding("plover-anvil", reader, stack) == []
    assert Api(reader).show(stack)["parameters"]["word"] == "******"


def test_the_default_in_an_inline_template_is_hidden(member, reader):
    inline = hot(parameters={"pw": text("plover-anvil", hidden=True)})
    stack = Api(member).create(hot({"it": resource("Stack", template=inline) | OFF}))
    assert routes_holding("plover-anvil", reader, stack) == []


def test_an_environment_that_was_sent_but_not_used_is_masked(member, reader):
    files = {"db.yaml": DB, "spare.yaml": "parameter_defaults:\n  pw: q~7\n"}
    assert routes_holding("q~7", reader, Api(member).create(hot(), files=files)) == []


def test_a_built_in_type_s_property_does_not_become_a_secret_by_its_name(member, reader):
    files = {"db.yaml": hot(parameters={"value": text(hidden=True)})}
    main = hot({"it": resource("Value", value="public-word")}, {"out": {"get_attr": ["it", "value"]}})
    assert Api(reader).outputs(Api(member).create(main, files=files)) == {"out": "public-word"}


WORD = "plover-anvil"
CFG = {"get_param": "cfg"}
PICKED = {"get_param": ["cfg", "pw"]}
COMPUTED = {
    "a path into a parameter": resource("db.yaml", pw=PICKED),
    "a path of no steps": resource("db.yaml", pw={"get_param": ["word"]}),
    "a function": resource(
        "db.yaml", pw={"str_replace": {"template": "A", "params": {"A": {"get_param": "word"}}}}
    ),
    "yaql": resource("db.yaml", pw={"yaql": {"expression": "$.data.pw", "data": CFG}}),
    "a file": resource("db.yaml", pw={"get_file": "pw.txt"}),
    "a value": resource("db.yaml", pw={"get_attr": ["held", "value", "pw"]}),
    "an output": resource("db.yaml", pw={"get_attr": ["relay", "out"]}),
    "the other side of an if": resource("db.yaml", pw={"if": [True, "", PICKED]}),
    "a template between": resource("between.yaml", cfg=CFG),
    "an old template's Ref": resource("old.yaml", word={"get_param": "word"}),
    "a mapped type": resource("My::Db", pw=PICKED),
    "a type mapped to nothing": resource("My::Stub", pw=PICKED),
    "all the properties": {"type": "db.yaml", "properties": {"if": [True, CFG, {}]}},
    "a group's properties": member_of("ResourceGroup", CFG, count=0),
    "a member's index": resource(
        "ResourceGroup", count=2, resource_def=resource("indexed.yaml", at="%index%", all=["other", WORD])
    ),
    "a scaling group's properties": member_of("AutoScalingGroup", CFG, min_size=0, max_size=1),
    "a chain's properties": resource("ResourceChain", resources=["db.yaml"], resource_properties=CFG),
    "a stack's parameters": resource("Stack", template={"get_file": "db.yaml"}, parameters=CFG),
}
JSON = {"type": "json"}
FILES = {
    "db.yaml": DB,
    "pw.txt": WORD,
    "old.yaml": json.dumps(
        {
            "heat_template_version": "2013-05-23",
            "parameters": {"word": text()},
            "resources": {"db": resource("db.yaml", pw={"Ref": "word"})},
        }
    ),
    "between.yaml": hot({"db": resource("db.yaml", pw=PICKED)}, parameters={"cfg": JSON}),
    "relay.yaml": hot(outputs={"out": PICKED}, parameters={"cfg": JSON}),
    "indexed.yaml": hot(
        {"db": resource("db.yaml", pw={"get_param": ["all", {"get_param": "at"}]})},
        parameters={"at": {"type": "number"}, "all": JSON},
    ),
}


@pytest.mark.parametrize("way", COMPUTED)
def test_a_value_that_is_computed_for_a_hidden_parameter_is_hidden(way, member, reader):
    resources = {
        "held": resource("Value", value=CFG),
        "relay": resource("relay.yaml", cfg=CFG),
        "it": COMPUTED[way] | OFF,
    }
    stack = Api(member).create(
        hot(resources, parameters={"cfg": JSON, "word": text(WORD)}),
        template_name="main.yaml",
        files=FILES,
        environment={"resource_registry": {"My::Db": "db.yaml", "My::Stub": "OS::Heat::None"}},
        parameters={"cfg": json.dumps({"pw": WORD, "user": "public-name"})},
    )
    assert "/files" in routes_holding(WORD, member, stack)
    assert routes_holding(WORD, reader, stack) == []
    shown = Api(reader).show(stack)["parameters"]["cfg"]
    assert (WORD in str(shown), "public-name" in str(shown)) == (False, True)


def test_a_template_that_reads_itself_without_end_is_no_obstacle(member, reader):
    both = {"list_join": ["", [{"get_attr": [name, "out"]} for name in "ab"]]}
    endless = hot(
        {name: resource("endless.yaml", pw=both) for name in "ab"},
        {"out": both},
        parameters={"pw": text(hidden=True)},
    )
    resources = {"loop": resource("endless.yaml") | OFF, "it": resource("db.yaml", pw=PICKED) | OFF}
    main = hot(resources, parameters={"cfg": JSON | {"default": {"pw": WORD}}})
    stack = Api(member).create(main, template_name="main.yaml", files=FILES | {"endless.yaml": endless})
    assert routes_holding(WORD, reader, stack) == []


def test_the_mask_does_not_spread_to_a_visible_parameter_of_the_same_name(member, reader):
    files = {"db.yaml": DB, "open.yaml": hot(parameters={"pw": text()})}
    declared = {"cfg": JSON | {"default": {"key": "public-word"}}}
    main = hot({"it": resource("open.yaml", pw={"get_param": ["cfg", "key"]}) | OFF}, parameters=declared)
    stack = Api(member).create(main, template_name="main.yaml", files=files)
    assert "/template" in routes_holding("public-word", reader, stack)
