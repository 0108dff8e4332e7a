"""What every kind of object in the local cloud has in common."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import ClassVar
from uuid import uuid4

from orchweb.cloud.compute_rules import Flaw
from orchweb.cloud.local.ledger import ASSUMED as ASSUMED
from orchweb.cloud.local.ledger import Records
from orchweb.cloud.protocol import CloudAction, CloudError, CloudObject, ConflictError, Fields


def assumed(*bodies: CloudObject) -> bool:
    return any(ASSUMED in body for body in bodies)


def may_be_one(records: Records, kind: str, first_id: str | None, second_id: str | None) -> bool:
    """A rehearsal cannot tell that a name and an id, or two names, are not of the same object."""
    if first_id == second_id or not (first_id and second_id and records.is_rehearsal):
        return first_id == second_id
    pair = [records.need(kind, object_id) for object_id in (first_id, second_id)]
    return assumed(*pair) and all(assumed(body) or records.stands_in(kind, body) for body in pair)


def require_distinct(name: str, values: Iterable[object]) -> None:
    for value, times in Counter(map(str, values)).items():
        if times > 1:
            raise CloudError(f"The {name} have {value} more than once.")


def refuse_any(*rules: Iterable[Flaw]) -> None:
    for flaw in (flaw for rule in rules for flaw in rule):
        raise CloudError(flaw.text)


class Manager:
    """Applies the rules for one kind of object. Any error undoes the whole transaction."""

    kind: str
    defaults: ClassVar[Fields] = {}
    parent_field: ClassVar[str] = "pool_id"
    """For an object that lives below another: the field that holds that one's id."""

    def __init__(self, records: Records, kind: str = "") -> None:
        self.records, self.kind = records, kind or self.kind

    def create(self, fields: Fields, token: str = "") -> CloudObject:
        self.check_quota(self.kind, self.one_more)
        body = self.blank(str(uuid4())) | {key: value for key, value in fields.items() if value is not None}
        self.build(body)
        self.records.save(self.kind, body, token)
        return body

    def assume(self, name: str) -> CloudObject:
        """Make up an object, with its name for an id."""
        body = self.blank(name) | {"name": name, ASSUMED: True}
        self.make_up(body)
        self.records.save(self.kind, body)
        return body

    def update(self, body: CloudObject, fields: Fields) -> None:
        self.records.save(self.kind, body | dict(fields))

    def delete(self, body: CloudObject) -> None:
        self.records.require_own(self.kind, body["id"])
        self.release(body)
        self.records.remove(self.kind, body["id"])

    def act(self, body: CloudObject, action: CloudAction, fields: Fields) -> CloudObject:
        """Each action is a method of the same name."""
        if (method := getattr(self, action.name.lower(), None)) is None:
            raise CloudError(f"A {self.kind} has no action {action}.")
        return method(body, fields) or {}

    def blank(self, object_id: str) -> CloudObject:
        owner = dict.fromkeys(("tenant_id", "project_id"), self.records.project)
        return {"id": object_id, "name": "", **owner, **self.defaults}

    def build(self, body: CloudObject) -> None:
        """Check a new object, and fill in what the cloud decides."""

    def make_up(self, body: CloudObject) -> None:
        """Fill in what others will read from an assumed object."""

    def release(self, body: CloudObject) -> None:
        """Refuse the deletion of what is in use, or remove what goes with it."""

    def show(self, body: CloudObject) -> CloudObject:
        """Add the fields that follow from other objects."""
        return body

    def one_more(self) -> int:
        records = self.records
        return (len(records.made(self.kind)) if records.is_rehearsal else records.count(self.kind)) + 1

    def check_quota(self, name: str, total_after: Callable[[], int]) -> None:
        limit = self.records.catalogue.quotas.get(name)
        if limit is not None and (total := total_after()) > limit:
            raise CloudError(f"Quota exceeded for {name}: this would make {total}, and the limit is {limit}.")

    def refuse_if_used(self, body: CloudObject, kind: str, users: list[CloudObject]) -> None:
        if users:
            raise ConflictError(f"The {self.kind} {body['id']} is in use by the {kind} {users[0]['id']}.")
