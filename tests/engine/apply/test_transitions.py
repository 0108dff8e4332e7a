"""How operations begin, end and are rolled back."""

import subprocess
import sys

from tests.engine.apply.support import probe
from tests.support import blueprint, hot, resource

WAITER = resource("SoftwareDeployment", server="elsewhere")


def test_a_failed_create_is_rolled_back_to_nothing(stack):
    assert (
        stack.deploy(hot({"good": probe(), "bad": probe("good", fail=True)}), rollback=True)
        == "ROLLBACK_COMPLETE"
    )
    assert stack.history == ["CREATE_FAILED", "ROLLBACK_COMPLETE"]
    assert stack.states == {}
    assert [cause.resource for cause in stack.store.causes[1]] == ["bad"]


def test_a_rollback_goes_to_the_last_whole_update_however_many_have_failed_since(stack):
    def template(word, **more):
        return hot({"word": probe(value=word), **more}, {"word": {"get_attr": ["word", "output"]}})

    stack.deploy(template("first"))
    stack.deploy(template("whole"))
    before = stack.ids
    stack.deploy(template("undone", bad=probe("word", fail=True)), rollback=True)
    stack.deploy(template("left", bad=probe("word", fail=True)))

    assert stack.deploy(template("last", bad=probe("word", fail=True)), rollback=True) == "ROLLBACK_COMPLETE"
    assert stack.outputs == {"word": "whole"}
    assert stack.ids == before


def test_a_newer_operation_overtakes_the_one_that_waits(stack):
    assert stack.deploy(hot({"job": WAITER})) == "CREATE_IN_PROGRESS"
    before = stack.ids
    assert stack.deploy(hot({"job": WAITER, "next": probe("job")})) == "UPDATE_IN_PROGRESS"

    assert stack.signal("job") == "UPDATE_COMPLETE"
    assert stack.ids["job"] == before["job"]
    assert stack.history == ["CREATE_FAILED", "UPDATE_COMPLETE"]
    assert stack.store.operations[0].reason == "Overtaken by a UPDATE"


def test_a_policy_that_keeps_data_counts_though_its_update_never_started(stack):
    stack.deploy(hot({"data": probe()}))
    stack.store.deploy(blueprint(hot({"data": probe() | {"deletion_policy": "Retain"}})))
    stack.store.delete()
    assert list(stack.store.running.policies.values()) == ["Retain"]
    assert stack.resources["data"].is_retained


def test_a_signal_to_a_stack_at_rest_leaves_its_status_alone(stack):
    stack.deploy(hot({"job": WAITER}, {"said": {"get_attr": ["job", "deploy_stdout"]}}))
    stack.signal("job", {"deploy_stdout": "done"})

    assert stack.signal("job", {"deploy_stdout": "again"}) == "CREATE_COMPLETE"
    assert stack.history == ["CREATE_COMPLETE", "SIGNAL_COMPLETE"]


def test_a_name_with_a_dot_is_not_taken_for_a_resource_inside_its_namesake(stack):
    files = {"inner.yaml": hot({"b": probe()})}
    stack.deploy(hot({"a": resource("inner.yaml"), "a.c": probe()}), files)
    inside, beside = stack.resources["a.b"].address, stack.resources["a.c"].address
    assert inside.is_within(["a"])
    assert not beside.is_within(["a"])
    assert beside.is_within(["a.c"])


def test_the_engine_deploys_and_deletes_without_loading_django(tmp_path):
    program = f"""
import pathlib, sys
from orchweb.cloud.local import LocalCloud
from orchweb.engine.apply.memory import MemoryStore
from orchweb.engine.blueprint.model import Blueprint
store = MemoryStore("stack", LocalCloud(pathlib.Path(sys.argv[1]), "project"))
store.deploy(Blueprint({{"main.yaml": {hot({"net": resource("OS::Neutron::Net")})!r}}}, "main.yaml"))
for step in (lambda: None, store.delete):
    step()
    store.run()
    print(store.root.action, store.root.status)
print("django" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", program, tmp_path], text=True)
    assert printed.splitlines() == ["CREATE COMPLETE", "DELETE COMPLETE", "False"]
