from tests.resources.consoles import give_console
from tests.resources.infrastructure import server
from tests.support import hot, resource


def test_a_servers_console_is_masked_for_members_and_refused_to_readers(stacks, api, reader, monkeypatch):
    give_console(monkeypatch, "key=tr0ub4dor-and-3\n")
    parameters = {"key": {"type": "string", "hidden": True, "default": "tr0ub4dor-and-3"}}
    stack = stacks.create(
        hot({"web": resource("part.yaml")}, parameters=parameters), {"part.yaml": hot({"box": server()})}
    )
    nested = stacks.resource(stack, "web.box").stack
    path = f"/stacks/{nested.name}/{nested.pk}/resources/box/console"
    assert api.get(path) == {"console_log": "key=******\n"}
    assert reader.send("GET", path).status_code == 403


def test_only_a_server_has_a_console(stacks, api):
    stack = stacks.create(hot({"word": resource("Value", value=1)}))
    path = f"/stacks/{stack.name}/{stack.pk}/resources"
    assert "word is not a server" in api.send("GET", f"{path}/word/console").text
    assert api.send("GET", f"{path}/other/console").status_code == 404
