import pytest

from orchweb.stacks import operations
from tests.cloud import kinds
from tests.resources.infrastructure import held, server
from tests.resources.support import ROLLBACK, failing_after, ref, refusal
from tests.support import hot, resource


def flavor(ram=64, **properties):
    return resource("OS::Nova::Flavor", ram=ram, vcpus=1, **properties)


@pytest.mark.slow
@pytest.mark.parametrize("fixed", [{}, {"name": "small"}, {"name": "small", "flavorid": "s-1"}], ids=str)
def test_a_server_follows_its_flavor_through_a_rollback_and_a_replacement(stacks, cloud, fixed):
    def sized(ram):
        return {"size": flavor(ram, **fixed), "box": server(flavor=ref("size"))}

    def seen():
        return cloud.get(kinds.SERVER, box)["flavor"]["ram"], [
            found["ram"] for found in cloud.objects(kinds.FLAVOR)[5:]
        ]

    box = stacks.ids(stack := stacks.create(hot(sized(64))))["box"]
    stacks.update(stack, hot(failing_after(sized(128))), options=ROLLBACK)
    assert (stack.state, seen()) == ("ROLLBACK_COMPLETE", (64, [64]))
    assert (stacks.update(stack, hot(sized(256))).state, seen()) == ("UPDATE_COMPLETE", (256, [256]))
    assert (stacks.do("delete", stack).state, held(cloud)) == ("DELETE_COMPLETE", {})


def test_a_nested_server_gets_the_flavor_that_has_the_name_by_then(stacks, cloud):
    def named(ram, child):
        resources = {"size": flavor(ram, name="small"), child: resource("box.yaml", depends_on="size")}
        return hot(resources), {"box.yaml": hot({"box": server(flavor="small")})}

    stack = stacks.update(stacks.create(*named(64, "first")), *named(128, "second"))
    assert cloud.get(kinds.SERVER, stacks.ids(stack)["second.box"])["flavor"]["ram"] == 128


def test_as_in_heat_a_name_is_not_found_in_the_template_that_makes_it(stacks):
    main = hot({"size": flavor(name="small"), "box": server(flavor="small") | {"depends_on": "size"}})
    assert refusal(stacks, main).code == "unknown-object"


def test_a_flavor_that_the_stack_did_not_make_is_left_alone(stacks, cloud):
    theirs = cloud.create(kinds.FLAVOR, {"id": "s-1", "name": "small", "ram": 64, "vcpus": 1}, "token")
    stack = stacks.create(hot({"size": flavor(name="small", flavorid="s-1")}))
    assert (stack.state, stacks.do("delete", stack).state) == ("CREATE_FAILED", "DELETE_COMPLETE")
    assert cloud.get(kinds.FLAVOR, "s-1") == theirs


def test_a_rehearsal_says_that_it_takes_the_credentials_for_an_administrators(stacks):
    stack = stacks.create(hot({"size": flavor(name="m1.tiny")}), options=operations.Options(rehearse=True))
    [note] = stacks.report(stack).diagnostics
    assert (stack.state, note.code, note.path) == ("CREATE_COMPLETE", "assumed", "resources.size.type")
