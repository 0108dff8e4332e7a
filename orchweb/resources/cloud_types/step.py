"""One step's view of a resource and its cloud."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

from orchweb.cloud.protocol import (
    GENERATED_ID,
    CloudError,
    CloudObject,
    ObjectKind,
    PassingError,
    UnknownNameError,
)
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.secrets import Secrets
from orchweb.hot.values import Secret, Value, reveal, secret_leaves, transform
from orchweb.resources import fields
from orchweb.resources.base import Wait
from orchweb.resources.cloud_types.names import problem_of
from orchweb.resources.resource import REPAIRS, Claim, Context, Resource, now

_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d+")
SHORTEST_POLL, LONGEST_POLL = 0.25, 5
"""Seconds between two looks at a busy object."""


def _ids(resource: Resource) -> fields.Ids:
    return {(object_kind, name): found for object_kind, name, found in resource.data.get("names", ())}


def values_of(resource: Resource, properties: Mapping[str, Value] | None = None) -> dict[str, Any]:
    """The resource's properties, or others, in canonical form by the names that it has looked up."""
    chosen = resource.properties if properties is None else properties
    return fields.canonical(resource.resource_type.properties or {}, chosen, _ids(resource))


class StepContext:
    """What each step of a cloud type is given. `step["name"]` is a property, with ids in place of names.

    `data` is copied shallowly for a step, so its values are replaced and never changed in place.
    """

    def __init__(self, resource: Resource, context: Context) -> None:
        self.resource, self.context, self.cloud, self.data = resource, context, context.cloud, resource.data
        self.schema = resource.resource_type.properties or {}
        self.values = values_of(resource)
        if self.data.get("progress", {}).get("since") != (since := resource.started_at.isoformat()):
            self.data["progress"] = {"since": since}

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    @property
    def id(self) -> str:
        return self.resource.physical_id

    # How far the action has got

    def recall(self, milestone: str) -> Any:
        """What was noted earlier in this same action."""
        return self.data["progress"].get(milestone)

    def note(self, milestone: str, value: Value = True) -> None:
        self.data["progress"] = self.data["progress"] | {milestone: value}

    @property
    def pending(self) -> list[str]:
        """The properties whose change has not reached the cloud. They outlast an update that fails.

        Those that are only being repaired do not, or one that the cloud refuses would fail each update.
        """
        return list(dict.fromkeys([*self.data.get("pending", ()), *(self.recall("repairing") or ())]))

    def applied(self, *names: str) -> None:
        self.data["pending"] = [name for name in self.data.get("pending", ()) if name not in names]
        if repairing := self.recall("repairing"):
            self.note("repairing", [name for name in repairing if name not in names])

    @property
    def repairs(self) -> Mapping[str, Sequence[str]]:
        """See `REPAIRS`."""
        return dict(self.data.get(REPAIRS, {}))

    def wait(self, reason: str, at_least: float = SHORTEST_POLL) -> Wait:
        """Look again soon, and less often as time goes by."""
        spent = (now() - self.resource.started_at).total_seconds()
        return Wait(reason, min(max(spent / 5, at_least), LONGEST_POLL))

    # The other resources that claim the same thing on the cloud

    def displace(self, *claims: Claim) -> list[Resource]:
        """Take claims from the rivals that are on their way out. A rival wanted again takes them back."""
        holders, resource = self.context.holders, self.resource
        rivals = list(dict.fromkeys(rival for claim in claims for rival in holders.rivals(resource, claim)))
        resource.displaces += rivals
        return rivals

    def unsettle(self, claim: Claim) -> bool:
        """Before undoing what others may have made: whether any has the claim. Those that stay mend it."""
        self.resource.displaces += (heirs := self.heirs(claim))
        return bool(self.displace(claim) or heirs)

    def heirs(self, claim: Claim) -> Sequence[Resource]:
        """The resources that have the claim and stay."""
        return self.context.holders.heirs(self.resource, claim)

    # Names

    def look_up_names(self, *, lenient: bool = False) -> None:
        """Learn the id of everything that the properties name, and the name too, to know it by later."""
        problems = []
        for path, field, value in fields.walk(self.schema, self.resource.properties):
            if not field.names or not (name := reveal(value)) or (field.names, name) in _ids(self.resource):
                continue
            try:
                found, alias = self._identify(field.names, self._id_by(field, name) or name)
            except PassingError:
                raise
            except CloudError as error:
                problems.append(problem_of(error, value).inside(*path))
            else:
                learnt = {(str(field.names), text): found for text in (name, found, alias) if text}
                self.data["names"] = [[*key, to] for key, to in (learnt | dict(_ids(self.resource))).items()]
        self.values = values_of(self.resource)
        problems += fields.left_empty(self.schema, self.values)
        if problems and not lenient:
            raise ProblemError(*problems)

    def unresolved(self) -> set[str]:
        """The properties with a name that no object has, such as that of an image which is long gone."""
        ids = _ids(self.resource)
        return {
            field.spells if field.spells and len(path) == 2 else str(path[1])
            for path, field, value in fields.walk(self.schema, self.resource.properties)
            if field.names and (name := reveal(value)) and not _ID.fullmatch(name)
            if (field.names, name) not in ids
        }

    def _id_by(self, field: fields.Field, name: str) -> str | None:
        if not (field.names and field.also_by) or _ID.fullmatch(name):
            return None
        return next((found["id"] for found in self.cloud.objects(field.names, **{field.also_by: name})), None)

    def _identify(self, object_kind: ObjectKind, name: str) -> tuple[str, str | None]:
        """All of a stack's resources share one look-up of what is mostly the cloud's own.

        They share that of an id too. The answer about a security group has all its rules.
        """
        ask = partial(self._ask_for, object_kind, name)
        is_shared = object_kind.is_given or GENERATED_ID.fullmatch(name)
        try:
            return self.context.memo.answer((object_kind, name), ask) if is_shared else ask()
        except UnknownNameError:
            if not self.assume(object_kind, name):
                raise
        return name, None

    def introduce(self, object_kind: ObjectKind, built: CloudObject) -> None:
        """The resources that refer to an object which the run has just built need not look its id up."""
        if not self.context.rehearsing and GENERATED_ID.fullmatch(self.id):
            self.context.memo.answer((object_kind, self.id), lambda: (self.id, built.get("name")))

    def _ask_for(self, object_kind: ObjectKind, name: str) -> tuple[str, str | None]:
        may_be_id = _ID.fullmatch(name) and not self.context.rehearsing
        if may_be_id and (found := self.cloud.get(object_kind, name)):
            return name, found.get("name")
        return self.cloud.resolve(object_kind, name), None

    def assume(self, object_kind: ObjectKind, name: str) -> bool:
        """In a rehearsal, take it that an object exists."""
        if self.context.assume:
            self.context.assume(object_kind, name)
            self.data["assumed"] = [*self.data.get("assumed", ()), [str(object_kind), name]]
        return self.context.rehearsing

    def forget_unused_names(self) -> None:
        """A name that comes back in a later update may have passed to another object by then."""
        walked = fields.walk(self.schema, self.resource.properties)
        used, known = [(field.names, reveal(value)) for _, field, value in walked], _ids(self.resource)
        kept = {(key[0], found) for key, found in known.items() if key in used}
        self.data["names"] = [[*key, found] for key, found in known.items() if (key[0], found) in kept]

    # What the cloud says

    def blame(self, problem: Problem, words: str, clues: Mapping[str, str]) -> Problem:
        """Put a problem at the property that the cloud's words point to, if they point to one."""
        for clue, name in clues.items():
            if clue.casefold() in words.casefold() and fields.given(self.resource.properties.get(name)):
                return problem.inside("properties", name)
        ids = _ids(self.resource)
        ranked: list[tuple[int, int, Path]] = []
        for path, field, marked in fields.walk(self.schema, self.resource.properties):
            if not fields.given(marked) or (value := reveal(marked)) == field.default:
                continue
            key = str(path[-1])
            spellings = [value, ids.get((field.names or "", value))] if isinstance(value, str) else []
            # A literal value tells most. An id is often only the setting of what went wrong.
            for rank, word in (*((2 * bool(field.names), text) for text in spellings), (1, key)):
                if word and len(word) > 3 and (match := re.search(rf"(?<!\w){re.escape(word)}(?!\w)", words)):
                    ranked.append((rank if word != key or "_" in key else 3, match.start(), path))
        return problem.inside(*min(ranked, key=itemgetter(0, 1))[2]) if ranked else problem

    def marked(self, shown: CloudObject) -> CloudObject:
        """Mark as secret whatever the cloud repeats of the secrets that it was sent."""
        sent = [leaf for leaf in secret_leaves(self.resource.properties) if leaf and isinstance(leaf, str)]
        secrets = Secrets(set(sent))

        def mark(item: Value) -> Value:
            repeats = isinstance(item, str) and (item in secrets.values or secrets.holds_secret(item))
            return Secret(item) if repeats else item

        return dict(transform(shown, mark))
