"""Octavia's L7 policies and rules."""

import re
from urllib.parse import urlsplit

from orchweb.cloud.local import kinds
from orchweb.cloud.local.services.balancers import OCTAVIA, require_suited
from orchweb.cloud.local.services.manager import Manager, assumed
from orchweb.cloud.protocol import CloudError, CloudObject, Fields, NotFoundError

_HEADER_NAME = re.compile(r"[\w!#$%&'*+,.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r'[!-~]+|"[\t -~]*"')
_COOKIE_VALUE = re.compile(r'(?:(?![";\\])[!-~])+')
_LONGEST = 255


def _require_short(body: CloudObject, *keys: str) -> None:
    for key in (key for key in keys if len(body[key] or "") > _LONGEST):
        raise CloudError(f"The {key} cannot have more than {_LONGEST} characters.")


class L7Policies(Manager):
    kind = kinds.L7_POLICY
    defaults = OCTAVIA | dict.fromkeys(
        ("redirect_pool_id", "redirect_url", "redirect_http_code", "listener_id")
    )

    def build(self, body: CloudObject) -> None:
        listener = self.records.need(kinds.LISTENER, body["listener_id"])
        _require_short(body, "name", "description", "redirect_url")
        if body["action"] != "REDIRECT_TO_POOL":
            body["redirect_pool_id"] = None
        elif not assumed(listener, pool := self.records.need(kinds.POOL, body["redirect_pool_id"])):
            require_suited(listener, pool)
            if pool["loadbalancer_id"] != listener["loadbalancer_id"]:
                raise NotFoundError(f"The listener's load balancer has no pool {pool['id']}.")
        to_url = body["action"] == "REDIRECT_TO_URL"
        if to_url and not _is_url(body["redirect_url"]):
            raise CloudError(f"The redirect_url {body['redirect_url']} is not an HTTP or HTTPS URL.")
        body |= {"redirect_http_code": 302} if to_url else {"redirect_url": None, "redirect_http_code": None}
        others = self._beside(body)
        if (position := body.get("position", len(others) + 1)) != int(position):
            raise CloudError(f"The position {position} is not a whole number.")
        others.insert(min(int(position) - 1, len(others)), body)
        self._number(others)

    def update(self, body: CloudObject, fields: Fields) -> None:
        self.build(changed := body | dict(fields))
        self.records.save(self.kind, changed)

    def show(self, body: CloudObject) -> CloudObject:
        return body | {"rules": [{"id": rule["id"]} for rule in self._rules(body)]}

    def release(self, body: CloudObject) -> None:
        for rule in self._rules(body):
            self.records.remove(kinds.L7_RULE, rule["id"])
        self._number(self._beside(body))

    def _rules(self, body: CloudObject) -> list[CloudObject]:
        return self.records.objects(kinds.L7_RULE, l7policy_id=body["id"])

    def _beside(self, body: CloudObject) -> list[CloudObject]:
        policies = (
            self.records.objects(self.kind, listener_id=body["listener_id"]) if body["listener_id"] else []
        )
        return sorted(
            (other for other in policies if other["id"] != body["id"]), key=lambda other: other["position"]
        )

    def _number(self, policies: list[CloudObject]) -> None:
        """One that is not stored yet is left to `create`, which stores it with its token."""
        for position, policy in enumerate(policies, 1):
            has_moved, policy["position"] = policy.get("position") != position, position
            if has_moved and self.records.get(self.kind, policy["id"]):
                self.records.save(self.kind, policy)


def _is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
    except ValueError:
        return False
    return (
        parts.scheme in ("http", "https") and bool(parts.hostname) and not re.search(r"[\0- \x7f-\x9f]", text)
    )


class L7Rules(Manager):
    kind = kinds.L7_RULE
    parent_field = "l7policy_id"
    defaults = {key: value for key, value in OCTAVIA.items() if key != "description"} | {
        "key": None,
        "value": "",
    }

    def build(self, body: CloudObject) -> None:
        body.pop("name", None)
        self.records.need(kinds.L7_POLICY, body["l7policy_id"])
        _require_short(body, "key", "value")
        part, comparison = body["type"], body["compare_type"]
        if part in ("HEADER", "COOKIE") and not _HEADER_NAME.fullmatch(body["key"] or ""):
            raise CloudError("The rule has invalid characters in key.")
        if part == "FILE_TYPE" and comparison not in ("REGEX", "EQUAL_TO"):
            raise CloudError(f"The comparison type {comparison} does not suit a FILE_TYPE.")
        if comparison == "REGEX" and body["value"]:
            try:
                re.compile(body["value"])
            except (re.error, OverflowError, RecursionError) as error:
                raise CloudError(f"The rule's regular expression is invalid: {error}") from None
        elif not (_COOKIE_VALUE if part == "COOKIE" else _HEADER_VALUE).fullmatch(body["value"]):
            raise CloudError("The rule's value is empty, or has characters that a request cannot have there.")

    def update(self, body: CloudObject, fields: Fields) -> None:
        self.build(changed := body | dict(fields))
        self.records.save(self.kind, changed)

    def show(self, body: CloudObject) -> CloudObject:
        return {key: value for key, value in body.items() if key != self.parent_field}
