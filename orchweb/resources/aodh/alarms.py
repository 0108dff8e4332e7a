from collections.abc import Mapping
from typing import Any

from orchweb.hot.constraints import Length
from orchweb.resources import octavia
from orchweb.resources.aodh.base import COMMON, Alarm
from orchweb.resources.fields import Field, LeftOut, choice, integer, name_of, number, records, text

_OPERATORS = ("le", "ge", "eq", "lt", "gt", "ne")
_THRESHOLD = {
    "threshold": number("The value to compare with.", required=True, updatable=True),
    "comparison_operator": choice("How to compare with it. By default, eq.", *_OPERATORS, updatable=True),
}
_GNOCCHI = _THRESHOLD | {
    "aggregation_method": text("How measures are combined, such as mean or rate:mean.", updatable=True),
    "granularity": integer("The seconds that one period lasts.", updatable=True),
    "evaluation_periods": integer("For how many periods the comparison must hold.", updatable=True),
}
_OF_RESOURCES = {
    "metric": text("The name of the metric.", required=True, updatable=True),
    "resource_type": text("Gnocchi's type of resource, such as instance.", required=True, updatable=True),
}


class GnocchiResourcesAlarm(Alarm):
    """Watches a metric of one resource in Gnocchi."""

    name = "OS::Aodh::GnocchiResourcesAlarm"
    alarm_type = "gnocchi_resources_threshold"
    properties = {
        **_OF_RESOURCES,
        "resource_id": text("The id of the resource.", required=True, updatable=True),
        **_GNOCCHI,
        **COMMON,
    }


class GnocchiAggregationByResourcesAlarm(Alarm):
    """Watches a metric across the resources that a query finds in Gnocchi, such as a group's servers."""

    name = "OS::Aodh::GnocchiAggregationByResourcesAlarm"
    alarm_type = "gnocchi_aggregation_by_resources_threshold"
    properties = {
        **_OF_RESOURCES,
        "query": text("JSON text of the filter that finds them.", required=True, updatable=True),
        **_GNOCCHI,
        **COMMON,
    }


class GnocchiAggregationByMetricsAlarm(Alarm):
    """Watches several of Gnocchi's metrics together."""

    name = "OS::Aodh::GnocchiAggregationByMetricsAlarm"
    alarm_type = "gnocchi_aggregation_by_metrics_threshold"
    properties = {"metrics": Field("list", "Their ids.", required=True, updatable=True), **_GNOCCHI, **COMMON}


class PrometheusAlarm(Alarm):
    """Watches the result of a query to Prometheus."""

    name = "OS::Aodh::PrometheusAlarm"
    alarm_type = "prometheus"
    properties = {
        "query": text("The query, in PromQL.", required=True, updatable=True),
        **_THRESHOLD,
        **COMMON,
    }


class EventAlarm(Alarm):
    """Goes off when one of the cloud's services reports an event."""

    name = "OS::Aodh::EventAlarm"
    alarm_type = "event"
    properties = {
        "event_type": text("A pattern for the type of the event.", default="*", updatable=True),
        "query": records(
            "Comparisons that the event must all meet.",
            {
                "field": text("The trait to compare."),
                "op": choice("How to compare it.", *_OPERATORS),
                "value": text("What to compare it with."),
                "type": choice(
                    "Its type.", "integer", "float", "string", "boolean", "datetime", default="string"
                ),
            },
            updatable=True,
            left_out=LeftOut.EMPTY,
        ),
        **COMMON,
    }


class CompositeAlarm(Alarm):
    """Combines the rules of other kinds of alarm."""

    name = "OS::Aodh::CompositeAlarm"
    alarm_type = "composite"
    properties = {
        "composite_rule": Field(
            "map",
            "The rules, and how they combine.",
            keys={
                "operator": choice("Whether one must hold, or all.", "or", "and", required=True),
                "rules": Field(
                    "list", "Each in Aodh's own form.", required=True, constraints=[Length(min=2)]
                ),
            },
            required=True,
            updatable=True,
        ),
        **COMMON,
    }

    def rule(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {values["composite_rule"]["operator"]: values["composite_rule"]["rules"]}

    def rule_shown(self, rule: dict[str, Any]) -> dict[str, Any]:
        combined = ({"operator": operator, "rules": rules} for operator, rules in rule.items())
        return {"composite_rule": next(combined, None)}


class LBMemberHealthAlarm(Alarm):
    """Goes off when a member of a pool is down. The action `trust+heat://` reaches only Heat."""

    name = "OS::Aodh::LBMemberHealthAlarm"
    alarm_type = "loadbalancer_member_health"
    properties = {
        "pool": name_of(octavia.POOL, early=False, required=True, updatable=True, sent_as="pool_id"),
        "stack": text("The name or id of the root stack.", required=True, sent_as="stack_id"),
        "autoscaling_group_id": text("The id of the group of the members.", required=True, updatable=True),
        **COMMON,
    }
