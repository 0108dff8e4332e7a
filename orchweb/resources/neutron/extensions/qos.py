"""Policies for quality of service, which networks and ports name, and their rules."""

from typing import ClassVar

from orchweb.hot.constraints import AllowedValues
from orchweb.resources import neutron
from orchweb.resources.base import Step
from orchweb.resources.cloud_types.base import PAUSES_IN_USE
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.cloud_types.unlabelled import UnlabelledType
from orchweb.resources.families import Family
from orchweb.resources.fields import NAME, OWNER, Field, choice, flag, integer, name_of, text
from orchweb.resources.neutron.base import NeutronType
from orchweb.resources.resource import Context, Resource

_OF_RULE = {"policy": name_of(neutron.QOS_POLICY, required=True, sent_as=None), "tenant_id": OWNER}
_MARKS = (0, *range(8, 41, 2), 46, 48, 56)


def _direction(*choices: str) -> Field:
    description = "The traffic that it is for, as a port sees it."
    return choice(description, *choices, "egress", "ingress", default="egress", updatable=True)


class QoSRule(UnlabelledType):
    family = Family.POLICY
    needs_admin = create_shows_all = True
    unique: ClassVar[tuple[str, ...]] = ("policy", "direction")
    clues = {"conflicts with rule": "direction"}

    def parent(self, step: StepContext) -> str:
        return str(step["policy"] or "")

    def update(self, resource: Resource, context: Context) -> Step:
        """A minimum may not pass the policy's limit, which another resource may be about to raise."""
        return self.attempt(self._update, resource, context, PAUSES_IN_USE)


class QoSBandwidthLimitRule(QoSRule):
    """Caps the bandwidth of the ports that have a policy."""

    name = "OS::Neutron::QoSBandwidthLimitRule"
    object_kind = neutron.BANDWIDTH_LIMIT
    properties = {
        "max_kbps": integer("The most kilobits a second.", 0, required=True, updatable=True),
        "max_burst_kbps": integer("The largest burst, in kilobits.", 0, default=0, updatable=True),
        "direction": _direction(),
        **_OF_RULE,
    }


class QoSDscpMarkingRule(QoSRule):
    """Marks the packets of the ports that have a policy."""

    name = "OS::Neutron::QoSDscpMarkingRule"
    object_kind = neutron.DSCP_MARKING
    unique = ("policy",)
    properties = {
        "dscp_mark": Field(
            "integer", "The mark.", required=True, updatable=True, constraints=[AllowedValues(_MARKS)]
        ),
        **_OF_RULE,
    }


class QoSMinimumBandwidthRule(QoSRule):
    """Reserves bandwidth for the ports that have a policy."""

    name = "OS::Neutron::QoSMinimumBandwidthRule"
    object_kind = neutron.MINIMUM_BANDWIDTH
    properties = {
        "min_kbps": integer("The fewest kilobits a second.", 0, required=True, updatable=True),
        "direction": _direction(),
        **_OF_RULE,
    }


class QoSMinimumPacketRateRule(QoSRule):
    """Reserves a packet rate for the ports that have a policy."""

    name = "OS::Neutron::QoSMinimumPacketRateRule"
    object_kind = neutron.MINIMUM_PACKET_RATE
    properties = {
        "min_kpps": integer("The fewest thousands of packets a second.", 0, required=True, updatable=True),
        "direction": _direction("any"),
        **_OF_RULE,
    }


class QoSPolicy(NeutronType):
    """A set of rules for the traffic of the networks and ports that name it."""

    name = "OS::Neutron::QoSPolicy"
    family = Family.POLICY
    object_kind = neutron.QOS_POLICY
    needs_admin = True
    properties = {
        "name": NAME,
        "description": text("What it is for.", updatable=True, reset=""),
        "shared": flag("Whether every project may use it.", default=False, updatable=True),
        "tenant_id": OWNER,
    }
    attributes = {"rules": "Its rules, in full."}
    fetched_attributes = ("rules",)
    fetched_from = tuple(rule.name for rule in QoSRule.__subclasses__())
