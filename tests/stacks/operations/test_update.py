import pytest

from orchweb.stacks import operations
from orchweb.stacks.operations import Options
from tests.support import blueprint, hot, resource

ROLLBACK = Options(disable_rollback=False)


def probe(depends_on=None, **properties):
    return resource("TestResource", depends_on, **properties)


def happened(stack):
    """What the latest operation did to resources, in order."""
    return [f"{event.address} {event.state}" for event in stack.operation.events.all() if event.resource_id]


def test_updating_a_failed_stack_redoes_only_what_failed_or_was_blocked(stacks):
    def template(fail):
        return hot({"good": probe(), "flaky": probe("good", fail=fail), "last": probe("flaky")})

    stack = stacks.update(stacks.create(template(True)), template(False))
    assert (stack.state, stacks.report(stack).diagnostics) == ("UPDATE_COMPLETE", [])
    assert {step.split()[0] for step in happened(stack)} == {"flaky", "last"}
    assert not stack.all_resources.exclude(role="").exists()


def test_retry_redoes_the_failed_and_the_blocked_and_keeps_the_rest(stacks):
    job = resource("SoftwareDeployment", "good", server="elsewhere")
    stack = stacks.start(hot({"good": probe(), "job": job, "last": probe("job")}))
    first = stacks.until(stack, "job", status="IN_PROGRESS")
    stacks.signal(stack, "job", {"deploy_status_code": 1})
    good = stacks.ids(stacks.wait(stack))["good"]

    operations.retry(stacks.member, stack)
    assert stacks.until(stack, "job", status="IN_PROGRESS").pk != first.pk
    stacks.signal(stack, "job", {})
    assert stacks.wait(stack).state == "UPDATE_COMPLETE"
    assert (stacks.ids(stack)["good"], stacks.states(stack)["last"]) == (good, "CREATE_COMPLETE")
    with pytest.raises(operations.UnsupportedError, match="nothing to retry"):
        operations.retry(stacks.member, stack)


def test_a_refused_update_leaves_the_stack_as_it_was(stacks):
    parameters = {"zone": {"type": "string", "immutable": True}}
    stack = stacks.create(hot(parameters=parameters), parameters={"zone": "a"})
    for text, zone in (
        (hot({"a": resource("Valeu")}, parameters=parameters), "a"),
        (hot(parameters=parameters), "b"),
    ):
        with pytest.raises(operations.InvalidError):
            operations.update(
                stacks.member, stack, blueprint(text, parameters={"zone": zone}), Options(tags=["new"])
            )
    stack.refresh_from_db()
    assert (stack.state, stack.tags, stack.parameters["zone"], stack.operations.count()) == (
        "CREATE_COMPLETE",
        [],
        "a",
        1,
    )


def test_a_newer_update_takes_over_and_carries_on_what_it_still_wants(stacks):
    waiter = resource("SoftwareDeployment", server="elsewhere")
    stack = stacks.start(hot({"kept": waiter, "stuck": probe(wait_secs=-1, action_wait_secs={"delete": 0})}))
    kept = stacks.until(stack, "kept", status="IN_PROGRESS")

    operations.update(stacks.member, stack, blueprint(hot({"kept": waiter, "stuck": probe()})))
    stacks.until(stack, "stuck", status="COMPLETE")
    stacks.signal(stack, "kept")

    assert stacks.wait(stack).state == "UPDATE_COMPLETE"
    assert stacks.resource(stack, "kept").physical_id == kept.physical_id
    assert [one.state for one in stack.operations.exclude(action="SIGNAL")] == [
        "CREATE_FAILED",
        "UPDATE_COMPLETE",
    ]


def test_a_failed_create_is_rolled_back_and_its_cause_can_still_be_read(stacks):
    script = resource("SoftwareConfig", group="script", config="#!/bin/sh\necho disk full >&2\nexit 9\n")
    box = resource("OS::Nova::Server", image="debian", flavor="m1.tiny", user_data_format="SOFTWARE_CONFIG")
    job = resource("SoftwareDeployment", server={"get_resource": "box"}, config={"get_resource": "script"})
    stack = stacks.create(hot({"box": box, "script": script, "job": job}), options=ROLLBACK)

    assert (stack.state, stacks.states(stack)) == ("ROLLBACK_COMPLETE", {})
    [cause] = stacks.report(stack).diagnostics
    assert (cause.resource, cause.deploy_stderr) == ("job", "disk full\n")
    assert stacks.update(stack, hot({"box": box})).state == "UPDATE_COMPLETE"


def test_a_rolled_back_update_takes_its_old_resources_back(stacks):
    def template(salt, **more):
        resources = {
            "key": probe(update_replace_value=salt),
            "word": probe(value={"get_param": "text"}),
            **more,
        }
        return hot(
            resources, {"word": {"get_attr": ["word", "output"]}}, parameters={"text": {"type": "string"}}
        )

    stack = stacks.create(template("one"), parameters={"text": "old"})
    before = stacks.ids(stack)
    stacks.update(
        stack,
        template("two", bad=probe(["key", "word"], fail=True)),
        parameters={"text": "new"},
        options=ROLLBACK,
    )

    assert (stack.state, stacks.ids(stack), stack.all_resources.count()) == ("ROLLBACK_COMPLETE", before, 2)
    assert (stack.parameters["text"], stacks.outputs(stack)) == ("old", {"word": "old"})
    assert [one.resource for one in stacks.report(stack).diagnostics] == ["bad"]


def test_a_cancel_with_rollback_undoes_the_update(stacks):
    stack = stacks.create(hot({"a": probe()}))
    before = stacks.ids(stack)
    operations.update(
        stacks.member, stack, blueprint(hot({"b": resource("SoftwareDeployment", server="elsewhere")}))
    )
    stacks.until(stack, "b", status="IN_PROGRESS")
    assert stacks.do("cancel", stack, rollback=True).state == "ROLLBACK_COMPLETE"
    assert stacks.ids(stack) == before


def test_a_cancel_without_rollback_fails_at_once_and_lets_running_work_finish(stacks):
    stack = stacks.start(hot({"running": probe(wait_secs=3), "next": probe("running")}))
    stacks.until(stack, "running", status="IN_PROGRESS")
    operations.cancel(stacks.member, stack, rollback=False)
    assert stack.state == "CREATE_FAILED"

    assert (stacks.wait(stack).state, stack.reason) == ("CREATE_FAILED", "Stack CREATE cancelled")
    assert stacks.states(stack) == {"running": "CREATE_COMPLETE", "next": "INIT_COMPLETE"}


def rules(name, **section):
    return {"resource_registry": {"resources": {name: section}}}


@pytest.mark.parametrize(
    ("restricted", "change"), [("update", {"value": "new"}), ("replace", {"update_replace_value": "new"})]
)
def test_a_restricted_action_fails_the_update_and_leaves_the_resource(stacks, restricted, change):
    env = rules("data*", restricted_actions=restricted)
    stack = stacks.create(hot({"database": probe()}), env=env)
    before = stacks.ids(stack)
    changed = blueprint(hot({"database": probe(**change)}), env=env)
    [warning] = operations.plan_update(stacks.member, stack, changed).diagnostics
    assert (warning.severity, warning.code) == ("warning", "restricted-action")
    stacks.update(stack, changed)

    assert (stack.state, stacks.ids(stack), stacks.states(stack)) == (
        "UPDATE_FAILED",
        before,
        {"database": "CREATE_COMPLETE"},
    )
    assert [one.code for one in stacks.report(stack).diagnostics] == ["restricted-action"]
    assert f"{restricted} is restricted" in stack.reason


def test_each_hook_holds_its_resource_until_it_is_cleared(stacks):
    hooks = [f"{moment}-{action}" for action in ("create", "update", "delete") for moment in ("pre", "post")]
    env = rules("inner", gate={"hooks": hooks})
    main = hot({"inner": resource("inner.yaml")})

    def clear(*expected):
        for hook, state in expected:
            assert stacks.until(stack, "inner.gate", paused_at=hook).state == state
            with pytest.raises(operations.UnsupportedError):
                stacks.signal(stack, "inner.gate", {"unset_hook": "another"})
            stacks.signal(stack, "inner.gate", {"unset_hook": hook})
        return stacks.wait(stack).state

    stack = stacks.start(main, {"inner.yaml": hot({"gate": probe()})}, env)
    assert clear(("pre-create", "INIT_COMPLETE"), ("post-create", "CREATE_COMPLETE")) == "CREATE_COMPLETE"
    operations.update(
        stacks.member, stack, blueprint(main, {"inner.yaml": hot({"gate": probe(value="new")})}, env)
    )
    assert clear(("pre-update", "CREATE_COMPLETE"), ("post-update", "UPDATE_COMPLETE")) == "UPDATE_COMPLETE"
    operations.delete(stacks.member, stack)
    assert clear(("pre-delete", "UPDATE_COMPLETE"), ("post-delete", "DELETE_COMPLETE")) == "DELETE_COMPLETE"


def test_each_operation_keeps_who_ran_it_with_which_files(stacks):
    first, second = hot({"a": probe(fail=True)}), hot({"a": probe()})
    stack = stacks.update(stacks.create(first), second)
    kept = [
        (one.state, one.user, one.revision.text_of("main.yaml"), one.causes.count())
        for one in stack.operations.all()
    ]
    assert kept == [
        ("CREATE_FAILED", stacks.member.user, first, 1),
        ("UPDATE_COMPLETE", stacks.member.user, second, 0),
    ]


def test_rolling_back_an_update_of_a_failed_create_keeps_what_the_create_built(stacks):
    half_built = {"data": probe(), "bad": probe("data", fail=True)}
    stack = stacks.create(hot(half_built))
    data = stacks.ids(stack)["data"]
    stacks.update(stack, hot(half_built | {"bad": probe("data", fail=True, value="x")}), options=ROLLBACK)

    assert (stack.state, stacks.ids(stack).get("data")) == ("ROLLBACK_FAILED", data)


@pytest.mark.parametrize(("old", "new"), [(None, "b"), ("a", "b"), ("a", None)])
def test_a_change_of_external_id_fails_the_update_and_leaves_the_resource(stacks, old, new):
    def template(external_id):
        return hot({"thing": probe() | ({"external_id": external_id} if external_id else {})})

    stack = stacks.create(template(old))
    before = stacks.ids(stack), stacks.states(stack)
    plan = operations.plan_update(stacks.member, stack, blueprint(template(new)))
    assert [(one.severity, one.code) for one in plan.diagnostics] == [("warning", "immutable")]

    assert stacks.update(stack, template(new)).state == "UPDATE_FAILED"
    assert (stacks.ids(stack), stacks.states(stack)) == before
    assert [(one.severity, one.code) for one in stacks.report(stack).diagnostics] == [("error", "immutable")]
    assert stacks.update(stack, template(old)).state == "UPDATE_COMPLETE"


def test_an_immutable_parameter_of_a_nested_template_cannot_change(stacks):
    def plan(zone, word):
        child = hot(parameters={"zone": {"type": "string", "immutable": True}})
        resources = {"word": probe(value=word), "child": resource("child.yaml", zone=zone)}
        return blueprint(hot(resources), {"child.yaml": child})

    late = {"get_attr": ["word", "output"]}
    stack = stacks.create(plan("a", "a"))
    with pytest.raises(operations.InvalidError, match="zone is immutable"):
        stacks.update(stack, plan("b", "a"))
    [error] = stacks.report(stacks.update(stack, plan(late, "b"))).diagnostics
    assert (stack.state, error.code, error.file) == ("UPDATE_FAILED", "immutable", "child.yaml")
    stacks.do("check", stack)
    assert stacks.update(stack, plan(late, "a")).state == "UPDATE_COMPLETE"
