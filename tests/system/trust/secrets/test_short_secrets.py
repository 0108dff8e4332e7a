"""A secret that is too short to be masked by its value is hidden by its mark and its place."""

from itertools import permutations

from orchweb.accounts.models import Role
from tests.support import hot, new_member, resource
from tests.system.trust.visitors import Visitor

_PIN = {"get_param": "pin"}
_INNER = hot(
    {"echo": resource("Value", value={"get_param": "word"})},
    {"said": {"get_attr": ["echo", "value"]}},
    parameters={"word": {"type": "string"}},
)
_TRACED = (
    *("parameters.pin", "parameters.logins", "parameters.logins.nobody", "parameters.logins.root"),
    *("inner.parameters.word", "inner.echo.properties.value", "outputs.said", "outputs.login"),
)


def blueprint(turn):
    parameters = {
        "pin": {"type": "string", "hidden": True, "default": f"q~d{turn}"},
        "logins": {"type": "json", "hidden": True},
    }
    outputs = {"said": {"get_attr": ["inner", "said"]}, "login": {"get_param": ["logins", "root"]}}
    return {
        "main": hot({"inner": resource("inner.yaml", word=_PIN)}, outputs, parameters=parameters),
        "files": {"inner.yaml": _INNER},
        "env": {"parameter_defaults": {"pin": f"q~e{turn}", "logins": {"root": f"q~r{turn}", "q~key": 1}}},
        "parameters": {"pin": f"q~p{turn}"},
    }


def test_a_reader_finds_none_in_a_trace_the_history_or_a_patch(member, stacks):
    stack = stacks.create(**blueprint(1))
    stacks.update(stack, **blueprint(2))
    page, api = f"/stacks/{stack.pk}/", f"/v1/{member.project_id}/stacks/{stack.name}/{stack.pk}"
    urls = [f"{page}?value={path}&reveal" for path in _TRACED]
    urls += [f"{api}/provenance?path={path}&reveal=true" for path in _TRACED]
    for operation, base in permutations(stack.operations.all()):
        query = f"operation={operation.pk}&base={base.pk}&reveal"
        urls += [f"{page}history/{part}?{query}" for part in ("", "patch/")]

    def holding(visitor):
        return [url for url in urls if "q~" in visitor.send("GET", url).text]

    assert {url for url in urls if "nobody" not in url} <= set(holding(Visitor(member)))
    assert holding(Visitor(new_member(member.project, Role.READER))) == []
