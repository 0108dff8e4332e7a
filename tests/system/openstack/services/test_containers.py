import pytest

from orchweb.cloud.protocol import OBJECT_STORE, CloudAction
from orchweb.resources.swift import CONTAINER, OBJECT
from tests.cli.support import browser
from tests.resources.infrastructure import cause
from tests.resources.support import attr, ref
from tests.support import hot, resource

OUTPUTS = {
    "id": ref("box"),
    **{name: attr("box", name) for name in ("WebsiteURL", "ObjectCount", "HeadContainer")},
}


def template(key="box", **properties):
    outputs = OUTPUTS if key == "box" else {}
    return hot({key: resource("OS::Swift::Container", **properties)}, outputs)


def put(cloud, container, *names):
    for name in names:
        cloud.create(OBJECT, {"name": name, "body": "kept"}, "", parent=container)


def test_a_container_is_changed_in_place_and_keeps_its_objects(stacks, far, cloud, name):
    name += " é%"
    stack = stacks.create(template(name=name, **{"X-Container-Meta": {"Old": 1, "Who": "Zoë"}}), options=far)
    assert stacks.outputs(stack)["HeadContainer"]["x-container-meta-who"] == "Zoë"
    put(cloud, name, "page", "a/../b", "deep/er")
    cloud.update(CONTAINER, name, {"headers": {"x-container-meta-other": "theirs"}})

    public = {"X-Container-Read": ".r:*", "X-Container-Meta": {"Who": "Ann", "Temp-URL-Key": "the-key"}}
    outputs = stacks.outputs(stacks.update(stack, template(name=name, **public)))
    assert (outputs["id"], outputs["ObjectCount"]) == (name, "3")
    assert {key[17:]: value for key, value in outputs["HeadContainer"].items() if "-meta-" in key} == {
        "who": "Ann",
        "other": "theirs",
        "temp-url-key": "the-key",
    }
    assert "the-key" not in repr(stacks.resource(stack, "box").attributes)
    assert browser().get(f"{outputs['WebsiteURL'].replace('%', '%25')}/page").text == "kept"

    assert stacks.do("delete", stack).state == "DELETE_FAILED"
    assert "PurgeOnDelete" in cause(stacks, stack).hint
    stacks.update(stack, template(name=name, PurgeOnDelete=True))
    assert stacks.update(stack, template("renamed", name=name, PurgeOnDelete=True)).state == "UPDATE_COMPLETE"
    assert len(cloud.objects(OBJECT, parent=name)) == 3
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"
    assert cloud.get(CONTAINER, name) is None


@pytest.mark.parametrize("made", ["before", "after"])
def test_a_container_that_another_made_is_neither_taken_nor_emptied(stacks, far, cloud, name, made):
    if made == "after":
        stack = stacks.create(template(name=name, PurgeOnDelete=True), options=far)
        cloud.delete(CONTAINER, name)
    cloud.create(CONTAINER, {"name": name, "owner": "", "headers": {}}, "")
    put(cloud, name, "theirs")
    if made == "before":
        stack = stacks.create(template(name=name, PurgeOnDelete=True), options=far)
        assert cause(stacks, stack).code == "name-taken"
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"
    assert cloud.act(CONTAINER, name, CloudAction.EMPTY) == {"deleted": 1}
    cloud.delete(CONTAINER, name)


def test_the_accounts_key_is_never_replaced(stacks, far, cloud, name):
    signed = cloud.act(CONTAINER, name, CloudAction.SIGN, {"object": "a", "method": "GET"})
    stack = stacks.create(template(**{"X-Account-Meta": {"Temp-URL-Key": "another"}}), options=far)
    assert cause(stacks, stack).path.endswith("X-Account-Meta")
    assert stacks.update(stack, template(**{"X-Account-Meta": {"Team": name}})).state == "UPDATE_COMPLETE"
    assert cloud.client.send(OBJECT_STORE, "HEAD", "").headers["x-account-meta-team"] == name
    assert cloud.act(CONTAINER, name, CloudAction.SIGN, {"object": "a", "method": "GET"}) == signed
    stacks.do("delete", stack)
