"""What goes into a property that its type declares secret reaches no reader, however it gets there."""
# ruff: noqa: F811

import json
import re

import pytest

from orchweb.accounts.models import Role
from orchweb.engine.blueprint.model import learn_hidden
from orchweb.hot.limits import Limits
from orchweb.hot.secrets import Secrets
from orchweb.web.editing import placeholders
from orchweb.web.editing.assistance import Assistant
from orchweb.web.editing.versions import Version
from tests.api.support import Api, links, row_of, text
from tests.resources.plugin_site import SOURCE, site  # noqa: F401
from tests.resources.support import attr, diagnostics
from tests.support import blueprint, hot, new_member, resource
from tests.system.trust.visitors import Visitor

SECRET = "OS::Barbican::Secret"
LONG, SHORT, PUBLIC = "plover-anvil", "q~7", "public-name"
WORD = {"get_param": "word"}


def joined(piece):
    return {"list_join": ["", ["login=", piece]]}


def secret(payload, kind=SECRET):
    return resource(kind, payload=payload, name=PUBLIC)


def ways(word):
    """The resources of main.yaml, and what else its blueprint has."""
    inner = {"inner.yaml": hot({"it": secret(joined(WORD))}, parameters={"word": text()})}
    reads = {"it": secret(joined(WORD))}
    members = resource("ResourceGroup", resource_def={"type": SECRET, "properties": {"get_param": "all"}})
    entries = {"payload": word, "name": PUBLIC}

    def aliased(registry):
        return {"it": secret(joined(word), "My::Secret")}, {"env": {"resource_registry": registry}}

    return {
        "call": ({"it": secret({"str_replace": {"template": "login=X", "params": {"X": word}}})}, {}),
        "alias": aliased({"My::Secret": SECRET}),
        "wildcard": aliased({"My::*": "OS::Barbican::*"}),
        "alias for one resource": aliased({"resources": {"it": {"My::Secret": SECRET}}}),
        "group": ({"it": resource("ResourceGroup", resource_def=secret(joined(word)))}, {}),
        "chain": ({"it": resource("ResourceChain", resources=[SECRET], resource_properties=entries)}, {}),
        "default": (reads, {"declared": {"word": text(word)}}),
        "request": (reads, {"declared": {"word": text()}, "parameters": {"word": word}}),
        "environment": (reads, {"declared": {"word": text()}, "env": {"parameters": {"word": word}}}),
        "part of a parameter": (
            {"it": secret({"get_param": ["word", "key"]})},
            {"declared": {"word": {"type": "json", "default": {"key": word}}}},
        ),
        "map in a default": ({"it": members}, {"declared": {"all": {"type": "json", "default": entries}}}),
        "map in an environment": (
            {"it": members},
            {"declared": {"all": {"type": "json"}}, "env": {"parameters": {"all": entries}}},
        ),
        "parent": ({"it": resource("inner.yaml", word=joined(word))}, {"files": inner}),
        "parameter_defaults": (
            {"it": resource("inner.yaml")},
            {"files": inner, "env": {"parameter_defaults": {"word": word}}},
        ),
        "nested file": (
            {"it": resource("inner.yaml")},
            {"files": {"inner.yaml": hot({"it": secret(joined(word))})}},
        ),
        "file": (
            {"it": secret(joined({"get_file": "key"}))},
            {"files": {"key": json.dumps({"private": word, "id": 1})}},
        ),
        "value": ({"it": secret(attr("v", "value")), "v": resource("Value", value=joined(word))}, {}),
        "output": (
            {"it": secret(attr("inner", "out")), "inner": resource("inner.yaml")},
            {"files": {"inner.yaml": hot({}, {"out": joined(word)})}},
        ),
        "inline template": ({"it": resource("Stack", template=hot({"it": secret(joined(word))}))}, {}),
    }


BY_VALUE_ALONE = ("value", "output", "inline template")
CASES = [(way, LONG if way in BY_VALUE_ALONE else SHORT) for way in ways("")]


def blueprint_of(way, word, **of_each):
    resources, rest = ways(word)[way]
    resources = {name: definition | of_each for name, definition in resources.items()}
    return blueprint(hot(resources, parameters=rest.pop("declared", {})), **rest)


def routes_holding(word, member, stack):
    api, page, files = Api(member), f"/stacks/{stack.pk}/", stack.revision.load().files
    urls = [f"{page}history/?operation={stack.operation_id}", *(f"{page}?file={name}" for name in files)]
    for listed in api.get("/stacks", show_nested=True)["stacks"]:
        parts = ("", "/template", "/environment", "/files", "/export")
        urls += [links(listed)["self"] + part for part in parts]
    urls.append(f"{api.endpoint}/stacks/{stack.name}/{stack.pk}/operations/{stack.operation_id}")
    visitor = Visitor(member)
    answers = {url: visitor.send("GET", url) for url in urls}
    assert {answer.status for answer in answers.values()} == {200}
    return [url.rpartition("/")[2] for url, answer in answers.items() if word in answer.text]


@pytest.mark.parametrize(("way", "word"), CASES)
def test_no_reader_sees_a_piece_of_it(way, word, stacks):
    stack, reader = stacks.create(blueprint_of(way, word)), new_member(stacks.member.project, Role.READER)
    assert stack.state == "CREATE_COMPLETE"
    assert routes_holding(word, reader, stack) == []


@pytest.mark.parametrize(("way", "word"), CASES)
def test_the_editor_and_patches_mask_it_and_no_more_though_it_was_never_built(way, word):
    version = Version(blueprint_of(way, word, condition=False))
    shown = "".join(map(version.masked, version.files))
    assert word not in shown
    assert PUBLIC in shown
    assert all(version.hides(*setting) for setting in version.blueprint.parameters.items())


def test_a_member_gets_it_from_the_api(member):
    stack = Api(member).create(hot({"it": secret(joined(LONG))}))
    assert "template" in routes_holding(LONG, member, row_of(stack))


def learnt(main):
    plan = blueprint(main)
    learn_hidden(plan, plan.bundle(Limits()), secrets := Secrets())
    return secrets.values


def test_what_only_decides_or_names_a_piece_is_no_secret():
    choice = {
        "if": [{"equals": [WORD, "production"]}, attr("random", "value"), {"get_param": "OS::stack_name"}]
    }
    resources = {"it": secret(choice), "random": resource("RandomString", sequence="lettersdigits")}
    resources["other"] = resource("OS::Heat::None", payload="ordinary")
    assert learnt(hot(resources, parameters={"word": text("production")})) == set()


def test_a_plug_in_declares_secrets_at_any_depth(site):
    deep = 'Property("list", items=Property("map", keys={"pin": Property("string", is_secret=True)}))'
    site.install(SOURCE.replace("updatable=True)}", f'is_secret=True), "logins": {deep}}}'))
    note = resource("Acme::Notes::Note", text=joined(LONG), logins=[{"pin": "heron-ladle"}])
    assert learnt(hot({"it": note})) == {"login=", LONG, "heron-ladle"}


def test_a_syntax_error_does_not_quote_it():
    [found] = diagnostics(hot({"it": secret("PAYLOAD")}).replace("PAYLOAD", f"{LONG}: ["))
    assert found.snippet
    assert LONG not in repr(found)


@pytest.mark.parametrize(("way", "word"), CASES)
def test_nothing_that_the_editor_says_of_any_word_holds_it(way, word):
    version = Version(blueprint_of(way, word))
    for file in version.files:
        text, hidden = placeholders.hide_secrets(version, file)
        for found in re.finditer(r"\w+", text):
            assistant = Assistant(version, file, text, found.start() + 1, hidden, Secrets())
            assert word not in str([assistant.hover(), assistant.completions()]), (file, found)
