"""What is given to a hidden parameter reaches no reader, whether or not its template is ever built."""

import pytest

from orchweb.accounts.models import Role
from tests.api.support import Api, row_of, text
from tests.support import hot, new_member, resource
from tests.trust.visitors import Visitor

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
    urls += [f"{page}?node={one.pk}" for one in row_of(stack).resources.filter(name="it")]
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
