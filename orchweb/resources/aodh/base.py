"""What all alarms share. Each type adds the rule that sets it off."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar
from urllib.parse import unquote_plus, urlencode

from orchweb.cloud.protocol import CloudObject
from orchweb.hot import codes
from orchweb.hot.problems import Problem
from orchweb.hot.values import Secret, Value, conceal, is_known, reveal, transform
from orchweb.resources import aodh, fields
from orchweb.resources.base import Step
from orchweb.resources.cloud_types.objects import ObjectType
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.drift import Drift
from orchweb.resources.families import Family
from orchweb.resources.fields import Field, choice, flag, integer, records, text, texts
from orchweb.resources.resource import Context, Resource

STATES = ("alarm", "ok", "insufficient_data")
ACTIONS = [f"{state}_actions" for state in STATES]
_SIGNAL_URL = re.compile(r"(?:trust\+)?(https?://\S+/signal/[0-9a-f]{32}\.[\w-]+)")
"""One of orchweb's own. It is its own credential, so Aodh need not hand orchweb a token of Keystone's too."""
SIGNED_URL = re.compile(rf"{_SIGNAL_URL.pattern}|[?&](?:Signature|temp_url_sig)=")
"""A URL that is its own credential: one of ours, one of Heat's or one of Swift's."""
_QUEUE = "trust+zaqar://?queue_name="
_TRUST = re.compile(r"^(trust\+\w+://)\w+:delete@")
"""Aodh writes the id of the trust that it has made into an action."""

COMMON = {
    "description": text("What it is for.", updatable=True),
    "enabled": flag("Whether it is evaluated.", default="true", updatable=True),
    "severity": choice("How grave it is.", "low", "moderate", "critical", default="low", updatable=True),
    "repeat_actions": flag(
        "Act at each evaluation, and not only on a change.", default="true", updatable=True
    ),
    **{
        f"{state}_actions": Field("list", f"URLs to POST to in the state {state}.", updatable=True)
        for state in STATES
    },
    **{
        f"{state}_queues": texts(
            f"Zaqar queues to post to in the state {state}.", default=[], updatable=True, sent_as=None
        )
        for state in STATES
    },
    "time_constraints": records(
        "When it is evaluated. By default, always.",
        {
            "name": text("A name for the period.", required=True),
            "description": text(),
            "start": text("When it begins, as a cron expression.", "cron_expression", required=True),
            "duration": integer("How many seconds it lasts.", 0, required=True),
            "timezone": text("The time zone of start.", "timezone"),
        },
        default=[],
    ),
}


class Alarm(ObjectType):
    """An alarm has no label. Its name, which is always made up, tells it from all others."""

    family = Family.ALARM
    headlines = ("{metric} {comparison_operator} {threshold}", "{event_type}")
    object_kind = aodh.ALARM
    alarm_type: ClassVar[str]
    create_shows_all = True
    changing_attributes = ("show",)
    clues = {"aggregation_method": "aggregation_method", "rule/query": "query"}

    def rule(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return fields.request(self.properties, {name: values[name] for name in values if name not in COMMON})

    def request(self, step: StepContext) -> dict[str, Any]:
        request = fields.request(COMMON, {name: step[name] for name in COMMON})
        for state in STATES:
            urls = [_without_trust(url) for url in step[f"{state}_actions"] or () if url]
            queues = (urlencode({"queue_name": queue}) for queue in step[f"{state}_queues"])
            request[f"{state}_actions"] = [*urls, *(f"trust+zaqar://?{queue}" for queue in queues)]
        own = {"name": step.resource.physical_name, "type": self.alarm_type}
        return request | own | {f"{self.alarm_type}_rule": self.rule(step.values)}

    def find(self, step: StepContext) -> CloudObject | None:
        return next(iter(step.cloud.objects(self.object_kind, name=step.resource.physical_name)), None)

    def change(self, step: StepContext, found: CloudObject) -> Step:
        self._replace(step, found, step["enabled"])
        step.applied(*step.pending)
        return None

    def _replace(self, step: StepContext, found: CloudObject, enabled: bool) -> None:
        """Aodh takes only a whole alarm."""
        kept = {"name": found["name"], "state": found["state"], "enabled": enabled}
        step.cloud.update(self.object_kind, step.id, self.request(step) | kept)

    def suspend(self, resource: Resource, context: Context) -> Step:
        return self.attempt(partial(self._switch, False), resource, context)

    def resume(self, resource: Resource, context: Context) -> Step:
        return self.attempt(partial(self._switch, resource["enabled"]), resource, context)

    def _switch(self, enabled: bool, step: StepContext) -> Step:
        self._replace(step, self.read(step), enabled)
        return self.settle(step)

    def expected(self, step: StepContext) -> dict[str, Value]:
        expected = super().expected(step)
        actions = {name: [url and _without_trust(url) for url in step[name] or ()] for name in ACTIONS}
        return dict(transform(expected | actions, _unfiltered))

    def shown(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        shown = super().shown(step, found | self.rule_shown(found.get(f"{self.alarm_type}_rule") or {}))
        for state in STATES:
            urls = [_TRUST.sub(r"\1", url) for url in found.get(f"{state}_actions") or ()]
            queues = [
                url for url in urls if url.startswith(_QUEUE) and url not in (step[f"{state}_actions"] or ())
            ]
            shown[f"{state}_actions"] = [_without_trust(url) for url in urls if url not in queues]
            shown[f"{state}_queues"] = [unquote_plus(url.removeprefix(_QUEUE)) for url in queues]
        return dict(transform(shown, _unfiltered))

    def rule_shown(self, rule: dict[str, Any]) -> dict[str, Any]:
        """The reverse of `rule`."""
        return rule

    def compare(self, step: StepContext, found: CloudObject) -> Iterator[Drift]:
        for drift in super().compare(step, found):
            is_credential = SIGNED_URL.search(str(drift.found))
            yield replace(drift, found=conceal(drift.found)) if is_credential else drift

    def describe(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        actions = {
            name: [Secret(url) if SIGNED_URL.search(url) else url for url in found.get(name) or ()]
            for name in ACTIONS
        }
        return {"show": {key: value for key, value in found.items() if key != "id"} | actions}

    def dead_ends(self, resource: Resource, loopback_url: str | None) -> Iterator[Problem]:
        for name in ACTIONS:
            urls, at = reveal(resource.properties[name]) or [], ("properties", name)
            if loopback_url and (not is_known(urls) or _SIGNAL_URL.search(str(urls))):
                message = "{name} will scale nothing, since Aodh would be sent to {url}, its own loopback."
                hint = "The operator must set ORCHWEB_PUBLIC_URL to an address that Aodh can reach."
                yield codes.GUESTS_CUT_OFF(message, name=resource.name, url=loopback_url, at=at, hint=hint)
                return
            if isinstance(urls, list) and any(str(url).startswith("trust+heat:") for url in urls):
                message = "The action trust+heat calls the cloud's own Heat, which lacks this stack."
                yield codes.UNSUPPORTED_FEATURE(message, at=at)


def _without_trust(url: Value) -> Value:
    return match[1] if isinstance(url, str) and (match := _SIGNAL_URL.fullmatch(url)) else url


def _unfiltered(value: Value) -> Value:
    """Aodh writes a query of Gnocchi's anew, and joins a filter for the project to it in each update."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            return json.dumps(_own_part(json.loads(value)), sort_keys=True)
    return value


def _own_part(query: Value) -> Value:
    match query:
        case {"and": [by_project, own]} if "created_by_project_id" in json.dumps(by_project):
            return _own_part(own)
    return query
