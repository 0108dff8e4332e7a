from cryptography.hazmat.primitives import serialization

from orchweb.stacks import reports
from tests.cloud import kinds
from tests.cloud.support import public_key
from tests.resources.infrastructure import cause, held
from tests.resources.support import attr, ref
from tests.support import hot, resource


def template(**properties):
    outputs = {"name": ref("key"), "public": attr("key", "public_key"), "private": attr("key", "private_key")}
    return hot({"key": resource("OS::Nova::KeyPair", name="ops", **properties)}, outputs)


def test_a_generated_private_key_is_secret_and_matches_the_public_one(stacks, cloud):
    stack = stacks.create(template(save_private_key=True))
    outputs = stacks.outputs(stack)
    private = serialization.load_pem_private_key(outputs["private"].encode(), None)
    assert private.public_key() == serialization.load_ssh_public_key(outputs["public"].encode())
    assert reports.report(stack, revealed=False).outputs == outputs | {"name": "ops", "private": "******"}


def test_someone_elses_key_of_that_name_is_neither_taken_nor_deleted(stacks, cloud):
    cloud.create(kinds.KEY_PAIR, {"name": "ops", "public_key": public_key()}, "")
    stack = stacks.create(template(public_key=public_key()))
    assert cause(stacks, stack).path == "resources.key.properties.name"
    assert (stacks.do("delete", stack).state, held(cloud)) == (
        "DELETE_COMPLETE",
        {kinds.KEY_PAIR: ["ops"]},
    )


def test_a_key_that_is_made_again_outlives_the_one_that_it_replaces(stacks, cloud):
    stack = stacks.create(template(public_key=public_key()))
    cloud.delete(kinds.KEY_PAIR, "ops")
    stacks.update(stacks.do("check", stack), template(public_key=public_key()))
    assert (stack.state, held(cloud)) == ("UPDATE_COMPLETE", {kinds.KEY_PAIR: ["ops"]})
