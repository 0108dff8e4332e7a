"""On the local cloud. `tests/system/openstack/services` has the real Aodh."""

import pytest

from orchweb.engine.plan.guest_checks import guest_diagnostics
from orchweb.engine.plan.validate import validate
from tests.resources.infrastructure import aodh, cause
from tests.resources.support import attr, ref
from tests.support import blueprint, hot, resource

SCALING = {
    "web": resource("AutoScalingGroup", min_size=1, max_size=2, resource=resource("None")),
    "up": resource(
        "ScalingPolicy",
        auto_scaling_group_id=ref("web"),
        adjustment_type="exact_capacity",
        scaling_adjustment=2,
    ),
}


def test_only_orchwebs_own_url_loses_its_trust(stacks, cloud):
    own = {"list_join": ["", ["trust+", attr("up", "signal_url")]]}
    alarm = aodh("EventAlarm", alarm_actions=[own, "", "trust+https://pager.example"], ok_queues=["a b"])
    stack = stacks.create(hot(SCALING | {"alarm": alarm}, {"url": attr("up", "alarm_url")}))
    [found] = cloud.objects("alarm")
    assert found["alarm_actions"] == [stacks.outputs(stack)["url"], "trust+https://pager.example"]
    assert found["ok_actions"] == ["trust+zaqar://?queue_name=a+b"]


def test_a_disabled_alarm_stays_so_after_a_resume(stacks, cloud):
    stack = stacks.create(hot({"alarm": aodh("EventAlarm", enabled=False)}))
    stacks.do("resume", stacks.do("suspend", stack))
    assert [found["enabled"] for found in cloud.objects("alarm")] == [False]


def test_an_action_that_is_no_url_fails(stacks, cloud):
    stack = stacks.create(hot({"alarm": aodh("EventAlarm", alarm_actions=["scale_up"])}))
    assert "Unsupported action scale_up" in cause(stacks, stack).message


@pytest.mark.parametrize(
    ("action", "loopback_url", "expected"),
    [
        (attr("up", "alarm_url"), "http://127.0.0.1:8000", ["guests-cut-off"]),
        (attr("up", "alarm_url"), None, []),
        ("https://pager.example", "http://127.0.0.1:8000", []),
        ("trust+heat://", None, ["unsupported-feature"]),
    ],
)
def test_a_plan_on_a_real_cloud_warns_of_an_action_that_cannot_arrive(action, loopback_url, expected):
    validation = validate(blueprint(hot(SCALING | {"alarm": aodh("EventAlarm", alarm_actions=[action])})))
    found = guest_diagnostics(validation, loopback_url, lambda service: True)
    assert [diagnostic.code for diagnostic in found if not diagnostic.is_error] == expected
