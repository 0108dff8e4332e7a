import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from orchweb.cloud.openstack.labels import OWNER
from orchweb.cloud.protocol import CloudAction, CloudObject
from orchweb.hot import codes
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import Secret, Value, conceal, is_known
from orchweb.resources import swift
from orchweb.resources.base import Step
from orchweb.resources.cloud_types.exclusive import ExclusiveType
from orchweb.resources.cloud_types.step import StepContext, values_of
from orchweb.resources.drift import Drift
from orchweb.resources.families import Family
from orchweb.resources.fields import Field, flag, text
from orchweb.resources.resource import Resource

ACLS = ("X-Container-Read", "X-Container-Write")
META, ACCOUNT_META, PURGE = "X-Container-Meta", "X-Account-Meta", "PurgeOnDelete"
LONGEST_NAME = 256
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
KEY_HEADER = re.compile(r"temp-url-key|sync-key")


def _as_stored(acl: str) -> str:
    """Swift drops the spaces, and shortens what is said of referrers."""
    entries = (re.sub(r"\s*:\s*", ":", entry.strip()) for entry in acl.split(","))
    shortened = (re.sub(r"^\.(?:r|ref|referr?er):(-?)\s*(?:\*(?=.))?", r".r:\1", entry) for entry in entries)
    return ",".join(filter(None, shortened))


class Container(ExclusiveType):
    """A container in the object store. Only a new name replaces it, where in Heat any change does."""

    name = "OS::Swift::Container"
    family = Family.STORAGE
    headlines = ("{name}",)
    object_kind = swift.CONTAINER
    properties = {
        "name": text("Its name, which is also its id. By default, one is made up."),
        ACLS[0]: text("Who may read its objects, such as `.r:*` for all.", updatable=True, normal=_as_stored),
        ACLS[1]: text("Who may write its objects.", updatable=True, normal=_as_stored),
        META: Field("map", "Its metadata.", default={}, updatable=True),
        ACCOUNT_META: Field(
            "map", "Metadata to add to the account. It outlasts the container.", default={}, updatable=True
        ),
        PURGE: flag("Delete its objects with it. Otherwise it must be empty.", default=False, updatable=True),
    }
    attributes = {
        "DomainName": "The host of the object store.",
        "WebsiteURL": "The container's URL.",
        "RootURL": "The account's URL.",
        "ObjectCount": "How many objects it holds.",
        "BytesUsed": "How many bytes it holds.",
        "HeadContainer": "All its headers.",
    }
    changing_attributes = ("ObjectCount", "BytesUsed", "HeadContainer", "show")
    follows = {"HeadContainer": (*ACLS, META)}
    unique = ("name",)
    holds_data = makes_up_names = True
    clues = {"temporary URL key": ACCOUNT_META}

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        name = values["name"]
        if isinstance(name, str) and (
            "/" in name or name in (".", "..") or len(name.encode()) > LONGEST_NAME
        ):
            message = (
                "A container's name has at most {most} bytes and no slash, and is not only one or two dots."
            )
            yield codes.CONSTRAINT(message, most=LONGEST_NAME, at=("properties", "name"))
        for key in (*ACLS, META, ACCOUNT_META):
            headers = _headers(values, key) if is_known(values[key]) else {}
            if not all(
                _HEADER_NAME.fullmatch(header) and value.isprintable() for header, value in headers.items()
            ):
                message = "{name} is sent as headers, so a key must be one ASCII word, and a value one line."
                yield codes.CONSTRAINT(message, name=key, at=("properties", key))
            if OWNER in headers:
                message = "The key Orchweb is taken: it tells which stack the container belongs to."
                yield codes.CONSTRAINT(message, at=("properties", key))

    def request(self, step: StepContext) -> dict[str, Any]:
        return {
            "name": step["name"] or step.resource.physical_name,
            "owner": step.resource.token,
            "headers": _headers(step.values, *ACLS, META),
            "account_headers": _headers(step.values, ACCOUNT_META),
        }

    def make(self, step: StepContext) -> CloudObject:
        """Swift would hand over any container that has the name."""
        if step.cloud.get(self.object_kind, name := self.request(step)["name"]):
            message = "The cloud already has a container named {value}."
            hint = (
                "Choose another name. To use that container without owning it, give its name as external_id."
            )
            value = step.resource.properties["name"] if step["name"] else name
            raise ProblemError(codes.NAME_TAKEN(message, value=value, at=("properties", "name"), hint=hint))
        return super().make(step)

    def find(self, step: StepContext) -> CloudObject | None:
        found = step.cloud.get(self.object_kind, self.request(step)["name"])
        return found if found and found["owner"] == step.resource.token else None

    def get(self, step: StepContext) -> CloudObject | None:
        """A container that was deleted, and made anew by someone else, has the same id."""
        found = super().get(step)
        return found if found and self.is_own(step, found) else None

    def is_own(self, step: StepContext, found: CloudObject) -> bool:
        return found["owner"] in (step.data.get("owner", found["owner"]), step.resource.token)

    def inherit(self, step: StepContext, rival: Resource) -> None:
        step.data["owner"] = rival.data.get("owner", rival.token)
        super().inherit(step, rival)

    def changes(self, step: StepContext) -> dict[str, Any]:
        """Headers that were set outside the stack stay, until a repair."""
        request = self.request(step)
        owners = [step.resource, *step.context.holders.rivals(step.resource, self.claim(request))]
        headers = {name: "" for owner in owners for name in owner.data.get("headers", ())} | request[
            "headers"
        ]
        step.data["headers"] = list(headers)
        if repaired := step.repairs.keys() & {*ACLS, META}:
            headers = dict.fromkeys(_headers(self.shown(step, self.read(step)), *repaired), "") | headers
        account = request["account_headers"] if ACCOUNT_META in step.pending else {}
        return {"headers": headers, "account_headers": account}

    def expected(self, step: StepContext) -> dict[str, Value]:
        given = (step[META] or {}).items()
        metadata = {key: text for key, value in given if value is not None and (text := _text(value))}
        return {META: metadata} | {name: step[name] for name in ACLS}

    def shown(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        """Whoever signs temporary URLs for the container sets a key of their own."""
        headers, prefix = found.get("headers", {}), f"{META.lower()}-"
        spellings = {
            way: key for key in step[META] or () for way in (key.lower(), key.lower().replace("_", "-"))
        }
        present = {name.removeprefix(prefix): headers[name] for name in headers if name.startswith(prefix)}
        metadata = {
            spellings.get(key, key): value
            for key, value in present.items()
            if key in spellings or not KEY_HEADER.search(key)
        }
        return {META: metadata} | {name: headers.get(name.lower()) for name in ACLS}

    def compare(self, step: StepContext, found: CloudObject) -> Iterator[Drift]:
        for drift in super().compare(step, found):
            is_key = KEY_HEADER.search(str(drift.path[-1]).lower())
            yield replace(drift, found=conceal(drift.found)) if is_key else drift

    def describe(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        step.data["owner"] = found["owner"]
        if not step.pending:
            step.data["headers"] = list(_headers(values_of(step.resource), *ACLS, META))
        headers = {
            name: Secret(value) if KEY_HEADER.search(name) else value
            for name, value in found["headers"].items()
        }
        return {
            "DomainName": urlsplit(root := found["account_url"]).hostname,
            "WebsiteURL": f"{root}/{found['name']}",
            "RootURL": root,
            "ObjectCount": headers.get("x-container-object-count"),
            "BytesUsed": headers.get("x-container-bytes-used"),
            **dict.fromkeys(("HeadContainer", "show"), headers),
        }

    def before_removal(self, step: StepContext, found: CloudObject) -> Step:
        if step[PURGE]:
            is_done = not step.cloud.act(self.object_kind, step.id, CloudAction.EMPTY)["deleted"]
            return None if is_done else step.wait("the container to be emptied")
        if count := int(found["headers"].get("x-container-object-count", 0)):
            message = "The container is not empty, and so was not deleted. Its number of objects is {count}."
            hint = f"Empty it, or update the stack with {PURGE}: true or with deletion_policy: Retain."
            raise ProblemError(codes.RESOURCE_FAILED(message, count=count, hint=hint))
        return None


def _headers(values: Mapping[str, Any], *names: str) -> dict[str, str]:
    headers: dict[str, Value] = {}
    for name in (name for name in names if values[name]):
        given = values[name]
        headers |= {name: given} if name in ACLS else {f"{name}-{key}": item for key, item in given.items()}
    return {name.lower(): _text(value) for name, value in headers.items() if value is not None}


def _text(value: Value) -> str:
    return (json.dumps(value) if isinstance(value, dict | list) else str(value)).strip()
