from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from orchweb.stacks import operations
from orchweb.stacks.clouds import local_cloud
from orchweb.stacks.models import Resource, SoftwareConfig, SoftwareDeployment, Stack
from tests.cloud import kinds
from tests.support import blueprint, eventually, hot, resource

SERVER = resource("OS::Nova::Server", image="debian", flavor="m1.small", user_data_format="SOFTWARE_CONFIG")
SILENT = resource("SoftwareDeployment", server="a server elsewhere")
"""Waits for a signal that never comes."""


def order_of(stack, action):
    return [
        (event.address, event.status) for event in stack.all_events.filter(action=action) if event.resource_id
    ]


def test_resources_are_created_after_what_they_need_and_deleted_before_it(stacks):
    template = hot(
        {
            "roof": resource("Value", value={"get_attr": ["wall", "value"]}),
            "wall": resource("Value", value={"get_resource": "floor"}),
            "floor": resource("Value", value=1, depends_on="ground"),
            "ground": resource("None"),
        }
    )
    stack = stacks.create(template)
    edges = {(edge.resource.name, edge.how, edge.needs.name) for edge in stack.all_edges.all()}
    assert edges == {
        ("roof", "get_attr", "wall"),
        ("wall", "get_resource", "floor"),
        ("floor", "depends_on", "ground"),
    }
    stacks.do("delete", stack)

    names = ["ground", "floor", "wall", "roof"]
    steps = ("IN_PROGRESS", "COMPLETE")
    assert order_of(stack, "CREATE") == [(name, step) for name in names for step in steps]
    assert order_of(stack, "DELETE") == [(name, step) for name in reversed(names) for step in steps]


def test_independent_resources_are_in_progress_together(stacks):
    stack = stacks.start(hot({"left": SILENT, "right": SILENT, "after": resource("None", depends_on="left")}))
    for name in ("left", "right"):
        assert "a server elsewhere" in stacks.until(stack, name, status="IN_PROGRESS").waiting_for
    assert stacks.states(stack)["after"] == "INIT_COMPLETE"

    stacks.signal(stack, "left")
    stacks.until(stack, "after", action="CREATE", status="COMPLETE")
    stacks.signal(stack, "right")
    assert stacks.wait(stack).state == "CREATE_COMPLETE"


def test_nested_templates_and_groups_are_stored_as_child_stacks(stacks):
    member = hot(
        {"name": resource("Value", value={"get_param": "OS::stack_name"})},
        {"name": {"get_attr": ["name", "value"]}},
    )
    group = resource(
        "ResourceGroup", count={"get_attr": ["size", "output"]}, resource_def={"type": "member.yaml"}
    )
    template = hot(
        {"size": resource("TestResource", value="2"), "group": group},
        {"names": {"get_attr": ["group", "name"]}},
    )
    stack = stacks.create(template, {"member.yaml": member})

    family = {one.address: one for one in stack.family.all()}
    assert {address: one.depth for address, one in family.items()} == {
        "": 0,
        "group": 1,
        "group.0": 2,
        "group.1": 2,
    }
    assert family["group.1"].parent == family["group"]
    assert stacks.ids(stack)["group.1"] == str(family["group.1"].pk)
    assert stacks.outputs(stack) == {"names": [family["group.0"].name, family["group.1"].name]}


@pytest.mark.slow
def test_a_long_chain_needs_no_deep_recursion(stacks):
    links = {
        f"r{i}": resource("Value", value={"get_attr": [f"r{i - 1}", "value"]} if i else "end")
        for i in range(1200)
    }
    stack = stacks.create(hot(links, {"last": {"get_attr": ["r1199", "value"]}}))
    assert stacks.outputs(stack) == {"last": "end"}
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"


def test_one_run_shows_every_independent_cause_and_what_each_blocked(stacks):
    inner = hot({"fuse": resource("TestResource", fail=True), "lamp": resource("None", depends_on="fuse")})
    template = hot(
        {
            "house": resource("inner.yaml"),
            "party": resource("None", depends_on="house"),
            "pump": resource("TestResource", fail=True, wait_secs=0.1),
            "fence": resource("TestResource", wait_secs=0.2),
        }
    )
    stack = stacks.create(template, {"inner.yaml": inner})

    assert {one.address: (one.state, one.role) for one in stack.all_resources.all()} == {
        "house": ("CREATE_FAILED", "through"),
        "house.fuse": ("CREATE_FAILED", "cause"),
        "house.lamp": ("INIT_COMPLETE", "blocked"),
        "party": ("INIT_COMPLETE", "blocked"),
        "pump": ("CREATE_FAILED", "cause"),
        "fence": ("CREATE_COMPLETE", ""),
    }
    fuse, pump = stacks.report(stack).diagnostics
    assert (fuse.resource, fuse.file, fuse.blocked) == ("house.fuse", "inner.yaml", ("house.lamp", "party"))
    assert (pump.resource, pump.blocked) == ("pump", ())
    assert stack.reason.startswith("Resource CREATE failed: ValueError: resources.house.resources.fuse: ")


def test_the_first_cause_shows_while_other_work_goes_on(stacks):
    stack = stacks.start(
        hot({"bad": resource("TestResource", fail=True), "slow": resource("TestResource", wait_secs=600)})
    )
    [cause] = eventually(lambda: stacks.report(stack).diagnostics)
    stack.refresh_from_db()
    assert (cause.resource, stack.state) == ("bad", "CREATE_IN_PROGRESS")


def test_a_wait_that_is_given_up_after_a_failure_is_not_a_cause(stacks, settings):
    settings.GRACE_SECONDS = 0.1
    stack = stacks.create(
        hot(
            {"bad": resource("TestResource", fail=True), "waiter": SILENT},
            {"said": {"get_attr": ["waiter", "deploy_stdout"]}},
        )
    )
    waiter = stacks.resource(stack, "waiter")
    assert (waiter.state, waiter.reason, waiter.role) == ("CREATE_FAILED", "CREATE aborted", "blocked")
    assert [one.resource for one in stacks.report(stack).diagnostics] == ["bad"]

    stacks.signal(stack, "waiter", {"deploy_stdout": "late"})
    assert stacks.outputs(stacks.wait(stack)) == {"said": "late"}
    assert stack.state == "CREATE_FAILED"


def test_a_time_out_names_everything_that_was_still_awaited(stacks):
    with transaction.atomic():
        stack = stacks.start(hot({"quiet": SILENT, "slow": resource("TestResource", wait_secs=600)}))
        stack.operations.update(deadline=timezone.now() + timedelta(seconds=0.3))

    assert stacks.wait(stack).reason.startswith("Timed out")
    quiet, slow = sorted(stacks.report(stack).diagnostics, key=lambda one: one.resource)
    assert (quiet.code, slow.code) == ("timed-out", "timed-out")
    assert "a signal from the server a server elsewhere" in quiet.message
    assert "600 seconds" in slow.message


def test_nothing_starts_once_the_time_is_up_and_a_retry_goes_on(stacks):
    with transaction.atomic():
        stack = stacks.start(hot({name: resource("TestResource") for name in "ab"}))
        stack.operations.update(deadline=timezone.now())

    assert stacks.wait(stack).reason.startswith("Timed out")
    [error] = stacks.report(stack).diagnostics
    assert error.message == "The operation's time ran out before a could start."
    assert stacks.ids(stack) == {"a": "", "b": ""}
    assert stacks.do("retry", stack).state == "UPDATE_COMPLETE"


def test_members_that_fail_alike_are_one_cause_and_keep_their_own_stderr(stacks):
    group = resource("ResourceGroup", count=12, resource_def=SILENT)
    stack = stacks.start(hot({"fleet": group}))
    codes = {"2": 3, "10": 3, "7": 4}
    for name in map(str, range(12)):
        stacks.until(stack, f"fleet.{name}", status="IN_PROGRESS")
    for name in sorted(map(str, range(12)), key=lambda name: name in codes):
        stacks.signal(
            stack,
            f"fleet.{name}",
            {"deploy_status_code": codes.get(name, 0), "deploy_stderr": f"from {name}"},
        )

    found = {one.deploy_status_code: one for one in stacks.report(stacks.wait(stack)).diagnostics}
    assert (found[3].count, found[3].members, found[3].group_size) == (2, ("2", "10"), 12)
    assert (found[3].deploy_stderr, found[3].stderr_differs) == ("from 2", 1)
    assert found[4].members == ("7",)


def test_delete_takes_over_from_a_create_and_leaves_nothing(stacks):
    inner = hot({"box": SERVER, "config": resource("SoftwareConfig", config="x"), "waiter": SILENT})
    stack = stacks.start(
        hot({"inner": resource("inner.yaml"), "after": resource("None", depends_on="inner")}),
        {"inner.yaml": inner},
    )
    stacks.until(stack, "inner.box", action="CREATE", status="COMPLETE")
    project = stacks.member.project

    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"
    assert local_cloud(project.pk).objects(kinds.SERVER) == []
    assert not Resource.objects.filter(root=stack).exists()
    assert not SoftwareConfig.objects.filter(project=project).exists()
    assert not SoftwareDeployment.objects.filter(project=project).exists()
    assert not Stack.objects.filter(project=project).live().exists()


def test_a_name_is_taken_until_its_stack_is_deleted(stacks, join):
    stack = stacks.create(hot())
    with pytest.raises(operations.NameTakenError) as refusal:
        operations.create(stacks.member, stack.name, blueprint(hot()))
    assert refusal.value.diagnostics[0].code == "name-taken"

    assert operations.create(join(), stack.name, blueprint(hot())).name == stack.name
    stacks.do("delete", stack)
    assert operations.create(stacks.member, stack.name, blueprint(hot())).pk != stack.pk


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("1st", hot(), "bad-name"),
        ("ok\n", hot(), "bad-name"),
        ("ok", "a: [", "syntax"),
        ("ok", hot({"a": resource("gone.yaml")}), "missing-file"),
        ("ok", hot({"a": resource("None", depends_on="a")}), "cycle"),
        ("ok", hot({"a": resource("Nothing::At::All")}), "unknown-type"),
        ("ok", hot({"a": resource("OS::Trove::Instance")}), "unsupported-type"),
        ("ok", hot({"a": resource("OS::Nova::Server", image="i", flavor="m1.smal")}), "unknown-object"),
        ("ok", hot(parameters={"p": {"type": "string"}}), "missing-parameter"),
    ],
)
def test_a_refused_create_makes_no_stack(member, name, text, code):
    with pytest.raises(operations.InvalidError) as refusal:
        operations.create(member, name, blueprint(text))
    assert [one.code for one in refusal.value.diagnostics] == [code]
    assert not Stack.objects.visible_to(member).exists()


def test_readers_and_outsiders_change_nothing(stacks, join):
    stack = stacks.create(hot())
    reader = join(stacks.member.project, "reader")
    with pytest.raises(operations.ForbiddenError):
        operations.create(reader, "mine", blueprint(hot()))
    for actor in (reader, join()):
        with pytest.raises(operations.ForbiddenError):
            operations.delete(actor, stack)
        with pytest.raises(operations.ForbiddenError):
            operations.update(actor, stack, blueprint(hot()))


@pytest.mark.parametrize(("depth", "count"), [(1, 2), (2, 4)])
def test_members_that_fail_alike_are_one_cause_though_each_message_names_its_member(stacks, depth, count):
    definition = resource("TestResource", fail=True)
    for _ in range(depth):
        definition = resource("ResourceGroup", count=2, resource_def=definition)
    [cause] = stacks.report(stacks.create(hot({"all": definition}))).diagnostics
    assert (cause.code, cause.count) == ("resource-failed", count)
