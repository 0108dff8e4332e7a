"""The policies by which a listener treats a request apart, and the rules that say which."""

from collections.abc import Iterator, Mapping
from typing import Any

from orchweb.cloud.protocol import CloudObject
from orchweb.hot import codes
from orchweb.hot.problems import Problem
from orchweb.hot.values import is_known, reveal
from orchweb.resources import fields, octavia
from orchweb.resources.base import Step
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.drift import Drift
from orchweb.resources.fields import ENABLED, absent, choice, given, name_of, text
from orchweb.resources.octavia import l7_order
from orchweb.resources.octavia.base import OctaviaType
from orchweb.resources.siblings import ImplicitDependencies, Sibling, may_match

_TARGETS = {"REDIRECT_TO_POOL": "redirect_pool", "REDIRECT_TO_URL": "redirect_url"}
_PARTS = ("HOST_NAME", "PATH", "FILE_TYPE", "HEADER", "COOKIE")
_COMPARISONS = ("REGEX", "STARTS_WITH", "ENDS_WITH", "CONTAINS", "EQUAL_TO")


class L7Policy(OctaviaType):
    """Rejects or redirects the requests that match all of its rules."""

    name = "OS::Octavia::L7Policy"
    object_kind = octavia.L7_POLICY
    properties = {
        "name": fields.NAME,
        "description": text("What it is for.", updatable=True, reset=""),
        "listener": name_of(octavia.LISTENER, required=True, sent_as="listener_id"),
        "action": choice("What becomes of a request.", "REJECT", *_TARGETS, required=True, updatable=True),
        "redirect_pool": name_of(octavia.POOL, updatable=True, sent_as="redirect_pool_id"),
        "redirect_url": text("Where REDIRECT_TO_URL leads.", updatable=True),
        "position": fields.number(
            "Its place among the listener's. By default the last.", 1, updatable=True, shown_as=None
        ),
        "admin_state_up": ENABLED,
    }
    attributes = {"rules": "Its rules, each as a map with an id."}
    fetched_attributes = ("rules",)
    fetched_from = ("OS::Octavia::L7Rule",)
    clues = dict.fromkeys(("pool protocol", "does not suit"), "redirect_pool")

    def implicit_dependencies(self, me: Sibling) -> ImplicitDependencies:
        """Octavia puts a policy last if its position is past the end, so the earlier ones have to exist."""
        position, listener = _position_of(me), me.get("listener")
        earlier = [
            (theirs, other)
            for other in (me.others(self.name) if position else ())
            if 0 < (theirs := _position_of(other)) < position and may_match(other.get("listener"), listener)
        ]
        for _, other in sorted(earlier, key=lambda entry: -entry[0]):
            yield other, "earlier policy of its listener"

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        for action, name in _TARGETS.items() if is_known(values["action"]) else ():
            if values["action"] == action and absent(values[name]):
                message, at = "{action} needs the property {name}.", ("properties", "action")
                yield codes.MISSING_PROPERTY(message, action=action, name=name, at=at)
            elif values["action"] != action and given(values[name]):
                message, at = "{name} needs the action {action}.", ("properties", name)
                yield codes.CONSTRAINT(message, action=action, name=name, at=at)

    def changes(self, step: StepContext) -> dict[str, Any]:
        """Octavia checks an action and its target together, and itself clears the other target."""
        together, request = ("action", "redirect_pool_id", "redirect_url"), self.request(step)
        changes = {key: value for key, value in super().changes(step).items() if key not in together}
        if {"action", *_TARGETS.values()} & {*step.pending}:
            changes |= {key: request[key] for key in together if key in request}
        return changes

    def complete(self, step: StepContext, found: CloudObject) -> bool:
        is_sent = "position" in (*(step.recall("changed") or ()), *step.repairs)
        l7_order.note(step, found, is_placed=is_sent or not step.resource.served)
        return False

    def handle_check(self, step: StepContext) -> Step:
        super().handle_check(step)
        l7_order.note(step, reveal(step.resource.attributes["show"]))
        return None

    def compare(self, step: StepContext, found: CloudObject) -> Iterator[Drift]:
        yield from super().compare(step, found)
        yield from l7_order.find(step, found)


def _position_of(policy: Sibling) -> float:
    """Zero if the template gives none, or none that is known."""
    position = policy.get("position")
    is_number = isinstance(position, int | float) or (isinstance(position, str) and position.isdecimal())
    return float(str(position)[:20]) if is_number and not isinstance(position, bool) else 0


class L7Rule(OctaviaType):
    """One test of a request, in an L7 policy."""

    name = "OS::Octavia::L7Rule"
    object_kind = octavia.L7_RULE
    properties = {
        "l7policy": name_of(octavia.L7_POLICY, required=True, sent_as=None),
        "type": choice("The part of a request to test.", *_PARTS, required=True, updatable=True),
        "key": text("Which header or cookie.", updatable=True),
        "compare_type": choice("How to compare it.", *_COMPARISONS, required=True, updatable=True),
        "value": text("What to compare it with.", required=True, updatable=True),
        "invert": fields.flag("Whether it matches when the test fails.", default=False, updatable=True),
        "admin_state_up": ENABLED,
    }
    clues = {"comparison type": "compare_type", "characters in key": "key", "regular expression": "value"}

    def parent(self, step: StepContext) -> str:
        return str(step["l7policy"] or "")

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        if values["type"] in ("HEADER", "COOKIE") and absent(values["key"]):
            message = "A rule for a header or a cookie needs the property {name}."
            yield codes.MISSING_PROPERTY(message, name="key", at=("properties", "type"))

    def changes(self, step: StepContext) -> dict[str, Any]:
        """Octavia takes an `invert` that is left out for false."""
        dropped = {"key": None} if "key" in step.pending else {}
        return dropped | super().changes(step) | {"value": step["value"], "invert": step["invert"]}
