import json

import pytest

from orchweb.stacks import operations
from orchweb.stacks.models import SoftwareConfig
from tests.resources.support import adopt, attr, members, ref
from tests.support import Stacks, hot, resource


def holding(*names, **more):
    """A nested stack, as Heat exports one."""
    return {"resources": {name: {"resource_id": f"id-{name}"} for name in names}, **more}


@pytest.mark.parametrize(("data", "removed"), [({}, ["1"]), ({"name_blacklist": "1,3"}, ["1", "3"])])
def test_a_group_remembers_the_names_that_were_removed_in_heat(stacks, data, removed):
    group = resource("ResourceGroup", count=2, resource_def=resource("None"))
    main = hot({"group": group}, {"refs": attr("group", "refs"), "gone": attr("group", "removed_rsrc_list")})
    stack = adopt(stacks, main, {"resources": {"group": holding("0", "2", resource_data=data)}})
    assert stacks.outputs(stacks.update(stack, main)) == {"refs": ["id-0", "id-2"], "gone": removed}


def test_an_autoscaling_group_keeps_its_members_and_can_be_scaled(stacks):
    adjustment = {"adjustment_type": "change_in_capacity", "scaling_adjustment": 1}
    resources = {
        "group": resource("AutoScalingGroup", min_size=1, max_size=9, resource=resource("None")),
        "policy": resource("ScalingPolicy", auto_scaling_group_id=ref("group"), **adjustment),
    }
    exported = {"group": holding("zzz", "aaa"), "policy": {"resource_id": "user"}}
    stack = adopt(stacks, hot(resources, {"refs": attr("group", "refs")}), {"resources": exported})
    stacks.signal(stack, "policy")
    assert stacks.outputs(stacks.wait(stack))["refs"][:2] == ["id-aaa", "id-zzz"]
    assert len(members(stack, "group")) == 3


def test_a_wait_condition_keeps_the_signals_that_heat_got(stacks):
    resources = {
        "handle": resource("WaitConditionHandle"),
        "wait": resource("WaitCondition", handle=ref("handle"), timeout=600),
    }
    signals = {"1": {"status": "SUCCESS", "reason": "ok", "data": "ready"}, "junk": 5}
    exported = {
        "handle": {"resource_id": "user", "metadata": signals, "resource_data": {"endpoint": "old"}},
        "wait": {"resource_id": None},
    }
    main = hot(resources, {"data": attr("wait", "data"), "url": attr("handle", "endpoint")})
    outputs = stacks.outputs(adopt(stacks, main, {"resources": exported}))
    assert json.loads(outputs["data"]) == {"1": "ready"}
    assert "/signal/" in outputs["url"]


def test_a_deployment_that_was_made_here_keeps_its_outputs(stacks):
    main = hot({"run": resource("SoftwareDeployment", server="s")}, {"said": attr("run", "deploy_stdout")})
    old = stacks.start(main)
    stacks.until(old, "run", status="IN_PROGRESS")
    stacks.signal(old, "run", {"deploy_stdout": "hello"})
    exported = operations.abandon(stacks.member, stacks.wait(old))
    assert stacks.outputs(adopt(stacks, main, exported)) == {"said": "hello"}


def test_another_projects_config_is_not_taken_over(stacks, join):
    main = hot({"config": resource("SoftwareConfig", config="theirs")})
    theirs = stacks.create(main)
    other = Stacks(join())
    other.do("delete", adopt(other, main.replace("theirs", "mine"), operations.exported(theirs)))
    assert SoftwareConfig.objects.get(pk=stacks.ids(theirs)["config"]).config == "theirs"


def test_a_remote_stack_whose_resources_are_not_in_the_export_says_what_to_do(stacks):
    main = hot({"remote": resource("Stack", template=hot({"inner": resource("None")}))})
    [error] = stacks.report(adopt(stacks, main, {"resources": {"remote": {"resource_id": "x"}}})).diagnostics
    assert "Export that stack too" in error.hint
