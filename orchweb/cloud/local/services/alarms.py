"""Aodh's alarms. They are kept and checked, and never go off."""

import json
import re
from urllib.parse import urlsplit

from orchweb.cloud.local import kinds
from orchweb.cloud.local.services.manager import Manager
from orchweb.cloud.protocol import CloudError, CloudObject, Fields

_METHOD = re.compile(r"(?:rate:)?(?:mean|sum|last|max|min|std|median|first|count|[1-9]\d?pct)")
_SCHEMES = ("http", "https", "zaqar", "trust+http", "trust+https", "trust+zaqar", "trust+heat", "log", "test")


class Alarms(Manager):
    kind = kinds.ALARM
    defaults = {"state": "insufficient data"}

    def build(self, body: CloudObject) -> None:
        body["alarm_id"], rule = body["id"], body[f"{body['type']}_rule"]
        for action in (
            action
            for key in body
            if key.endswith("_actions") and key != "repeat_actions"
            for action in body[key]
        ):
            if _scheme(action) not in _SCHEMES:
                raise CloudError(f"Unsupported action {action}")
        if len({period["name"] for period in body["time_constraints"]}) < len(body["time_constraints"]):
            raise CloudError("The names of an alarm's time_constraints must differ.")
        if body["type"].startswith("gnocchi"):
            _check_gnocchi(rule)
        if body["type"] == "event":
            rule.setdefault("query", [])
        if "threshold" in rule:
            rule["threshold"] = float(rule["threshold"])

    def update(self, body: CloudObject, fields: Fields) -> None:
        self.build(changed := self.blank(body["id"]) | dict(fields))
        self.records.save(self.kind, changed)


def _scheme(action: object) -> str:
    try:
        return urlsplit(str(action)).scheme
    except ValueError:
        return ""


def _check_gnocchi(rule: Fields) -> None:
    if not _METHOD.fullmatch(rule.get("aggregation_method", "")):
        raise CloudError("The aggregation_method must be one of Gnocchi's, such as mean, max or rate:mean.")
    if below := [name for name in ("granularity", "evaluation_periods") if rule.get(name, 1) < 1]:
        raise CloudError(f"The {below[0]} must be at least 1.")
    try:
        json.loads(rule.get("query", "{}"))
    except (ValueError, RecursionError):
        raise CloudError("The rule/query is not JSON.") from None
