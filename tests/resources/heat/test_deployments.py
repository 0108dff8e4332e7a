import pytest

from orchweb.hot.values import Secret, reveal
from orchweb.stacks import operations, reports
from orchweb.stacks.models import SoftwareConfig, SoftwareDeployment
from tests.resources.support import attr, batches, diagnostics, members, ref
from tests.support import blueprint, hot, resource

QUIET = {"signal_transport": "NO_SIGNAL"}


def deploying(config=None, outputs=None, kind="SoftwareDeployment", sections=None, **properties):
    resources = {
        "server": resource("DeployedServer"),
        "config": config or resource("SoftwareConfig", config="true", outputs=[{"name": "result"}]),
        "deployment": resource(kind, server=ref("server"), config=ref("config"), **properties),
    }
    return hot(resources, outputs, **sections or {})


def record(stacks, stack, address="deployment"):
    return SoftwareDeployment.objects.get(pk=stacks.ids(stack)[address])


def answer(stacks, stack, address="deployment", **payload):
    stacks.until(stack, address, status="IN_PROGRESS")
    stacks.signal(stack, address, payload)


def test_an_update_sends_new_inputs_and_waits_for_new_outputs(stacks):
    outputs = {"result": attr("deployment", "result")}
    stack = stacks.start(deploying(outputs=outputs, input_values={"n": 1}))
    answer(stacks, stack, result="one")
    first = record(stacks, stacks.wait(stack))
    operations.update(stacks.member, stack, blueprint(deploying(outputs=outputs, input_values={"n": 2})))
    answer(stacks, stack, result="stale", deploy_config_id=str(first.config_id))
    answer(stacks, stack, result="two")
    second = record(stacks, stacks.wait(stack))
    assert (second.pk, second.action, second.input_values) == (first.pk, "UPDATE", {"n": 2})
    assert stacks.outputs(stack) == {"result": "two"}
    assert not SoftwareConfig.objects.filter(pk=first.config_id).exists()


@pytest.mark.parametrize(("name", "replaced"), [("watched", True), ("other", False)])
def test_only_an_input_marked_replace_on_change_replaces_it(stacks, name, replaced):
    config = resource("SoftwareConfig", inputs=[{"name": "watched", "replace_on_change": True}])
    stack = stacks.create(deploying(config, input_values={name: 1}, **QUIET))
    before = stacks.ids(stack)["deployment"]
    stacks.update(stack, deploying(config, input_values={name: 2}, **QUIET))
    assert (stacks.ids(stack)["deployment"] != before) == replaced


def test_spelling_out_the_default_of_a_watched_input_does_not_replace_it(stacks):
    config = resource("SoftwareConfig", inputs=[{"name": "x", "default": "a", "replace_on_change": True}])
    stack = stacks.create(deploying(config, **QUIET))
    before = stacks.ids(stack)
    assert stacks.ids(stacks.update(stack, deploying(config, input_values={"x": "a"}, **QUIET))) == before


def test_a_value_in_an_error_output_fails_it(stacks):
    config = resource("SoftwareConfig", outputs=[{"name": "trouble", "error_output": True}])
    stack = stacks.start(deploying(config))
    answer(stacks, stack, trouble="no disk")
    [error] = stacks.report(stacks.wait(stack)).diagnostics
    assert error.message == "The script reported an error: trouble : no disk"


def test_it_is_sent_for_the_actions_that_it_names(stacks):
    stack = stacks.create(deploying(actions=["SUSPEND", "RESUME"], **QUIET))
    assert stacks.ids(stack)["deployment"] == ""
    for action in ("suspend", "resume"):
        assert record(stacks, stacks.do(action, stack)).action == action.upper()


def test_what_it_answers_to_a_suspend_or_a_resume_reaches_the_outputs(stacks):
    outputs = {"result": attr("deployment", "result")}
    stack = stacks.create(deploying(outputs=outputs, actions=["SUSPEND", "RESUME"]))
    for action in ("suspend", "resume"):
        getattr(operations, action)(stacks.member, stack)
        answer(stacks, stack, result=action)
        assert stacks.outputs(stacks.wait(stack)) == {"result": action}


@pytest.mark.parametrize(
    ("kind", "default", "sent"),
    [
        ("String", None, ""),
        ("Number", None, 0),
        ("Boolean", None, False),
        ("Json", None, {}),
        ("CommaDelimitedList", None, []),
        ("String", 1, "1"),
        ("Number", "3", 3),
        ("Number", "", ""),
        ("Boolean", "true", True),
        ("Json", [1], [1]),
        ("CommaDelimitedList", "a,b", ["a", "b"]),
    ],
)
def test_a_server_gets_defaults_in_their_types_and_no_nulls(stacks, kind, default, sent):
    config = resource("SoftwareConfig", inputs=[{"name": "x", "type": kind, "default": default}])
    deployment = record(stacks, stacks.create(deploying(config, **QUIET)))
    assert repr(deployment.config.inputs[0]["value"]) == repr(sent)
    assert (deployment.config.options, deployment.input_values) == ({}, {})


def test_a_component_names_its_own_actions(stacks):
    component = resource("SoftwareComponent", configs=[{"tool": "script", "actions": ["SUSPEND"]}])
    stack = stacks.create(deploying(component, **QUIET))
    assert stacks.ids(stack)["deployment"] == ""
    sent = record(stacks, stacks.do("suspend", stack)).config
    assert (sent.group, sent.config["configs"][0]["tool"]) == ("component", "script")


def test_a_delete_does_not_wait_for_a_server_that_the_cloud_lacks(stacks):
    stack = stacks.do("delete", stacks.create(deploying(actions=["DELETE"])))
    assert stack.state == "DELETE_COMPLETE"
    assert not SoftwareConfig.objects.filter(project=stacks.member.project).exists()
    assert not SoftwareDeployment.objects.filter(project=stacks.member.project).exists()


def test_an_update_may_read_an_output_that_only_its_new_config_declares(stacks):
    def plan(name):
        inner = hot(
            {"c": resource("SoftwareConfig", outputs=[{"name": name}])},
            {"id": {"list_join": ["", [ref("c")]]}},
        )
        deployment = resource("SoftwareDeployment", server="s", config=attr("inner", "id"), **QUIET)
        main = hot({"inner": resource("inner.yaml"), "d": deployment}, {"read": attr("d", name)})
        return blueprint(main, {"inner.yaml": inner}, strict=True)

    assert stacks.update(stacks.create(plan("old")), plan("new")).state == "UPDATE_COMPLETE"


def test_inputs_are_put_into_structured_data_with_their_marks(stacks):
    data = {"a": [{"take": "pin"}, {"take": "preset"}, {"take": "absent"}], "b": {"get_input": "pin"}}
    config = resource("StructuredConfig", config=data, inputs=[{"name": "preset", "default": 5}])
    hidden = {"parameters": {"pin": {"type": "string", "hidden": True, "default": "12"}}}
    given = {"input_values": {"pin": {"get_param": "pin"}}, "input_key": "take", **QUIET}
    stack = stacks.create(deploying(config, None, "StructuredDeployment", hidden, **given))
    assert record(stacks, stack).config.config == {"a": [Secret("12"), "5", None], "b": {"get_input": "pin"}}


def test_a_strict_deployment_fails_on_an_unknown_input(stacks):
    config = resource("StructuredConfig", config={"a": {"get_input": "prot"}})
    given = {"input_values": {"port": 1}, "input_values_validate": "STRICT"}
    [error] = stacks.report(
        stacks.create(deploying(config, None, "StructuredDeployment", **given))
    ).diagnostics
    assert (error.code, error.hint) == ("missing-parameter", "Did you mean port?")


def group(names="ab", kind="SoftwareDeploymentGroup", policy=None, outputs=None, **properties):
    made = resource(kind, servers={name: f"id-{name}" for name in names}, config=ref("config"), **properties)
    config = resource("StructuredConfig", config={"n": {"get_input": "n"}}, outputs=[{"name": "result"}])
    return hot({"config": config, "group": made | {"update_policy": policy or {}}}, outputs)


def test_a_group_gives_each_output_by_the_name_of_the_server(stacks):
    outputs = {"codes": attr("group", "deploy_status_codes"), "one": attr("group", "result", "b")}
    stack = stacks.start(group(outputs=outputs))
    for name in "ab":
        answer(stacks, stack, f"group.{name}", result=name.upper(), deploy_status_code=0)
    assert stacks.outputs(stacks.wait(stack)) == {"codes": {"a": 0, "b": 0}, "one": "B"}


def test_members_that_fail_alike_are_one_cause_at_the_group(stacks):
    stack = stacks.start(group())
    for name in "ab":
        answer(stacks, stack, f"group.{name}", deploy_status_code=3, deploy_stderr=name)
    [error] = stacks.report(stacks.wait(stack)).diagnostics
    assert (error.count, error.path, error.deploy_status_code) == (2, "resources.group", 3)


def test_new_servers_leave_the_other_deployments_untouched(stacks):
    stack = stacks.update(stacks.create(group("ab", **QUIET)), group("bc", **QUIET))
    assert batches(stack, "group") == [{"create c"}, {"delete a"}]
    assert record(stacks, stack, "group.c").server_id == "id-c"


def test_a_rolling_update_waits_for_each_batch_before_sending_the_next(stacks):
    stack = stacks.start(group())
    for name in "ab":
        answer(stacks, stack, f"group.{name}")
    changed = group(policy={"rolling_update": {}}, input_values={"n": 2})
    operations.update(stacks.member, stacks.wait(stack), blueprint(changed))
    for name in "ba":
        answer(stacks, stack, f"group.{name}")
    assert batches(stacks.wait(stack), "group") == [{"update b"}, {"update a"}]


@pytest.mark.parametrize("prefix", ["Software", "Structured"])
def test_the_old_plural_name_can_be_exchanged_for_the_new_with_nothing_redone(stacks, prefix):
    stack = stacks.create(group(kind=f"{prefix}Deployments", input_values={"n": 1}, **QUIET))
    sent = reveal(record(stacks, stack, "group.a").config.config)
    assert sent == {"n": 1 if prefix == "Structured" else {"get_input": "n"}}
    stacks.update(stack, group(kind=f"{prefix}DeploymentGroup", input_values={"n": 1}, **QUIET))
    assert (members(stack, "group"), batches(stack, "group")) == (["a", "b"], [])


def test_a_name_that_no_resource_can_have_is_refused():
    [error] = diagnostics(group(["a/b"]))
    assert (error.code, error.path) == ("bad-name", "resources.group.properties.servers")


def test_a_deployed_server_is_given_secret_keys_of_its_own_and_is_renamed_in_place(stacks):
    def main(name):
        server = resource("DeployedServer", name=name) | {"metadata": {"os-collect-config": {"splay": 5}}}
        return hot({"server": server}, {"all": attr("server")})

    stack = stacks.update(stacks.create(main("old")), main("new"))
    shown = reports.report(stack, revealed=False).outputs["all"]
    agent = shown["os_collect_config"]
    assert (shown["name"], agent["splay"], agent["collectors"]) == ("new", 5, ["cfn", "local"])
    assert agent["cfn"]["access_key_id"] == stacks.resource(stack, "server").pk.hex
    assert agent["cfn"]["secret_access_key"] == "******"
    assert stacks.states(stack) == {"server": "UPDATE_COMPLETE"}
