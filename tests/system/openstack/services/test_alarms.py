from orchweb.resources.aodh import ALARM
from tests.resources.infrastructure import ALARMS, aodh, cause
from tests.resources.support import attr, last_signal, members, ref
from tests.support import eventually, hot, resource


def changed(**properties):
    return {name: alarm | {"properties": alarm["properties"] | properties} for name, alarm in ALARMS.items()}


def test_alarms_are_changed_in_place_and_switched_off_while_suspended(stacks, far, cloud):
    def shown(field):
        return [cloud.get(ALARM, alarm_id)[field] for alarm_id in ids.values()]

    stack = stacks.create(hot(changed(description="Too hot.")), options=far)
    assert (stack.state, stacks.report(stack).diagnostics) == ("CREATE_COMPLETE", [])
    ids = stacks.ids(stack)
    stacks.update(stack, hot(changed(severity="critical")))
    assert (stacks.ids(stack), set(shown("severity"))) == (ids, {"critical"})
    assert "Too hot." not in shown("description")
    assert stacks.report(stacks.do("check", stack)).diagnostics == []
    stacks.do("suspend", stack)
    assert not any(shown("enabled"))
    stacks.do("resume", stack)
    assert all(shown("enabled"))
    stacks.do("delete", stack)
    assert not any(cloud.get(ALARM, alarm_id) for alarm_id in ids.values())


def test_a_refusal_has_aodh_s_words(stacks, far):
    alarm = aodh("GnocchiAggregationByMetricsAlarm", metrics=["a"], threshold=1, aggregation_method="avg")
    found = cause(stacks, stack := stacks.create(hot({"alarm": alarm}), options=far))
    assert found.path.endswith("aggregation_method")
    assert "should be in" in found.message
    stacks.do("delete", stack)


def test_aodh_s_own_notifier_scales_a_group_by_either_url(stacks, far, public, settings):
    settings.LOOPBACK_GUESTS, resources = True, {}
    trusted = {"str_replace": {"template": "trust+url", "params": {"url": attr("b_up", "signal_url")}}}
    for name, url in {"a": attr("a_up", "alarm_url"), "b": trusted}.items():
        resources[name] = resource("AutoScalingGroup", min_size=1, max_size=2, resource=resource("None"))
        resources[f"{name}_up"] = resource(
            "ScalingPolicy",
            auto_scaling_group_id=ref(name),
            adjustment_type="change_in_capacity",
            scaling_adjustment=1,
        )
        load = {"metric": "peer.load", "comparison_operator": "gt", "repeat_actions": False}
        resources[f"{name}_high"] = aodh(
            "GnocchiAggregationByResourcesAlarm",
            **ALARMS["of_many"]["properties"] | load,
            alarm_actions=[url],
        )
    stack = stacks.create(hot(resources), options=far)
    try:
        eventually(lambda: len(members(stack, "a")) == len(members(stack, "b")) == 2)
        assert last_signal(stacks.wait(stack), "b_up") == "Signal: resizing b from 1 to 2"
        assert "/signal/" not in repr(stacks.resource(stack, "b_high").attributes)
    finally:
        stacks.do("delete", stack)
