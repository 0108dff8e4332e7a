"""A user's edits to a stack, stored as they are made, with the true text of any secret."""

import posixpath
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Self, TypeVar

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from msgspec.structs import asdict, replace

from orchweb.accounts.models import Membership
from orchweb.engine.apply.operation import OBSERVING
from orchweb.engine.state import Action, Status
from orchweb.hot.values import Value
from orchweb.stacks import reports
from orchweb.stacks.models import Operation, Revision, Stack
from orchweb.web.editing import placeholders, starts
from orchweb.web.editing.differences import Difference
from orchweb.web.editing.merging import Merge
from orchweb.web.editing.starts import Start, are_alike
from orchweb.web.editing.versions import Version
from orchweb.web.models import Draft, FormerDraft

NEW_TEMPLATE = "heat_template_version: 2021-04-16\n\nresources:\n"
NEW_ENVIRONMENT = "parameter_defaults: {}\n"

Result = TypeVar("Result")


class EditError(Exception):
    """The text is for the person who asked."""


def _overlay(old: Mapping[str, Value], changes: Mapping[str, Value]) -> dict[str, Value]:
    return {name: value for name, value in {**old, **changes}.items() if value is not None}


class Workspace:
    """A stack as one user's draft would leave it. With no edits, that is where the draft would start."""

    def __init__(self, stack: Stack, draft: Draft) -> None:
        self.stack, self.draft = stack, draft
        self._secrets = reports.secrets_of(stack)
        self._deed, self._forgoes_undo = "", False

    @classmethod
    def of(cls, actor: Membership, stack: Stack, start: Start | None = None) -> Self:
        draft = Draft.objects.filter(stack=stack, user=actor.user).first()
        return cls(stack, draft or Draft(stack=stack, user=actor.user, **asdict(start or Start.of(stack))))

    @classmethod
    def change(
        cls, actor: Membership, stack: Stack, edit: Callable[[Self], Result], start: Start | None = None
    ) -> tuple[Self, Result]:
        """A first edit is one of the `start` that its page showed, which may no longer be the latest.

        An `edit` can take seconds, so it holds no lock. If the draft has changed meanwhile, it is made again.
        """
        start = start or Start.of(stack)
        while True:
            workspace = cls.of(actor, stack, start)
            before = workspace.draft.contents
            result = edit(workspace)
            if workspace._store(before, start):
                return workspace, result

    @transaction.atomic
    def _store(self, before: dict[str, Any], start: Start) -> bool:
        """False if the stored draft is no longer as it was `before`."""
        draft = self.draft
        stored, _ = Draft.objects.select_for_update().get_or_create(
            stack=self.stack, user_id=draft.user_id, defaults=asdict(start)
        )
        if placeholders.fingerprint(stored.contents) != placeholders.fingerprint(before):
            transaction.set_rollback(True)
            return False
        is_changed, draft.pk = draft.contents != before, stored.pk
        if is_changed or self._forgoes_undo:
            self._former.delete()
        if is_changed and self._deed:
            self.stack.former_drafts.create(user_id=draft.user_id, deed=self._deed, **before)
        if draft.size:
            draft.save()
        else:
            draft.delete()
        return True

    def version_of(self, revision: Revision) -> Version:
        return self.base if revision == self.draft.base else Version(revision.load(), self._secrets)

    @cached_property
    def base(self) -> Version:
        return Version(self.draft.base.load(), self._secrets)

    @cached_property
    def edited(self) -> Version:
        draft, old = self.draft, self.base.blueprint
        if not draft.size:
            return self.base
        new = replace(
            old,
            files=_overlay(old.files, draft.files),
            parameters=_overlay(old.parameters, draft.parameters),
            environments=old.environments if draft.environments is None else draft.environments,
        )
        return Version(new, self._secrets)

    def difference(self, *, revealed: bool = False) -> Difference:
        """All that applying changes, with any change that was rolled back and that the draft builds on."""
        before = self._known if self.overtaken_by else starts.running(self.stack)
        return Difference(self.version_of(before), self.edited, revealed=revealed)

    @property
    def _known(self) -> Revision:
        """What the stack ran when the draft was begun, or last merged."""
        return self.draft.running or self.draft.base

    @cached_property
    def overtaken_by(self) -> Operation | None:
        """The operation that gave the stack files or parameters which the draft does not know of."""
        latest = starts.running(self.stack)
        if self.stack.deleted_at or any(are_alike(latest, seen) for seen in (self._known, self.draft.base)):
            return None
        return self.stack.operations.filter(revision=latest).select_related("user").first()

    @cached_property
    def undercut_by(self) -> Operation | None:
        """The rollback of a change that the draft was begun on. Its owner has to keep that or take it out."""
        return starts.rollback_past(self.stack, self._known) if self.overtaken_by else None

    @property
    def builds_on_rollback(self) -> bool:
        """Applying the draft would bring back a change that was rolled back."""
        return bool(self.draft.running_id) and not are_alike(self.draft.base, starts.running(self.stack))

    @cached_property
    def omitted_attempt(self) -> Operation | None:
        """The stack's last change, if that was rolled back and the draft does not build on it."""
        attempt = starts.failed_attempt(self.stack)
        return None if attempt is None or are_alike(attempt.revision, self.draft.base) else attempt

    def stamp(self, file: str | None) -> str:
        """A hash that changes whenever a file does, or with None the parameters and environments."""
        blueprint = self.edited.blueprint
        contents = [blueprint.parameters, blueprint.environments] if file is None else self.edited.text(file)
        return placeholders.fingerprint(contents)

    @property
    def fingerprint(self) -> str:
        """A hash that changes whenever the draft does, or the stack. A check that passes changes nothing."""
        operations = self.stack.operations.filter(target=None).exclude(action=Action.SIGNAL)
        changes = operations.exclude(action__in=OBSERVING, status=Status.COMPLETE)
        return placeholders.fingerprint([changes.values_list("pk", flat=True).last(), self.draft.contents])

    def write(self, name: str, typed: str, secrets: Mapping[str, str]) -> None:
        """Take a file back from the editor, whose placeholders stand for `secrets`."""
        if name not in self.edited.files and name not in self.base.files:
            self._check_name(name)
        text = placeholders.restore(typed, secrets)
        for file in self.base.files:  # A placeholder may have been moved here from another file.
            if placeholders.PLACEHOLDER.search(text):
                text = placeholders.restore(text, placeholders.hide_secrets(self.base, file)[1])
        text = placeholders.with_endings_of(self.base.text(name) or "", text)
        others = sum(len(kept or "") for file, kept in self.draft.files.items() if file != name)
        for limit, size in (("file_bytes", len(text)), ("bundle_bytes", others + len(text))):
            if size > getattr(settings.LIMITS, limit):
                problem = settings.LIMITS.exceeded(limit, "The size of the text")
                raise EditError(f"{problem.message} {problem.hint}")
        self._set_file(name, text)

    def add(self, name: str, *, environment: bool) -> str:
        """Return the name as references will spell it."""
        name = name.strip() if "://" in name else posixpath.normpath(name.strip())
        self._check_name(name)
        if name in self.edited.files:
            raise EditError(f"The stack already has a file named {name}.")
        blank = NEW_TEMPLATE if name.endswith((".yaml", ".template")) else "\n"
        self._set_file(name, NEW_ENVIRONMENT if environment else blank)
        if environment:
            self.set_environments([*self.edited.blueprint.environments, name])
        return name

    def _check_name(self, name: str) -> None:
        last = name.rpartition("/")[2]
        if last in ("", ".", "..") or name.startswith("/") or not name.isprintable() or len(name) > 1_000:
            raise EditError("Name the file by its path from the root template, such as parts/database.yaml.")

    def remove(self, name: str) -> None:
        if name == self.base.blueprint.template:
            raise EditError("The root template cannot be removed.")
        if name in self.edited.files:
            self.set_environments([file for file in self.edited.blueprint.environments if file != name])
            self._set_file(name, None)
            self._deed = f"You removed {name}."

    def revert(self, name: str) -> None:
        if name not in self.base.files:
            return self.remove(name)
        self._deed = f"You reverted {name}."
        before, now = self.base.blueprint.environments, list(self.edited.blueprint.environments)
        if name in before and name not in self.edited.files:
            now.insert(before.index(name), name)
        self._set_file(name, self.base.text(name))
        return self.set_environments(now)

    def revert_parameters(self) -> None:
        self.draft.parameters, self.draft.environments = {}, None
        self._deed = "You reverted the parameters and environments."

    def discard(self) -> None:
        self.draft.files, self.draft.parameters, self.draft.environments = {}, {}, None
        self._deed = "You discarded your draft."

    @property
    def _former(self) -> QuerySet[FormerDraft]:
        return self.stack.former_drafts.filter(user_id=self.draft.user_id)

    @property
    def undoable(self) -> str | None:
        """What `undo` would take back."""
        return self._former.values_list("deed", flat=True).first()

    def undo(self) -> None:
        if former := self._former.first():
            for name, value in former.contents.items():
                setattr(self.draft, name, value)
            self.forgo_undo()
            self._reset()

    def forgo_undo(self) -> None:
        self._forgoes_undo = True

    def _reset(self) -> None:
        """Forget what was worked out from the draft's start."""
        for name in ("base", "edited", "overtaken_by", "undercut_by", "omitted_attempt"):
            vars(self).pop(name, None)

    def _set_file(self, name: str, text: str | None) -> None:
        self.draft.files[name] = text
        if text == self.base.files.get(name) or text == self.base.text(name):
            del self.draft.files[name]
        vars(self).pop("edited", None)

    def set_parameters(self, values: Mapping[str, Value]) -> None:
        """None unsets a parameter."""
        old, changes = self.base.blueprint.parameters, {**self.draft.parameters, **values}
        self.draft.parameters = {name: value for name, value in changes.items() if value != old.get(name)}
        vars(self).pop("edited", None)

    def set_environments(self, names: list[str]) -> None:
        self.draft.environments = None if names == list(self.base.blueprint.environments) else names
        vars(self).pop("edited", None)

    def forget(self, applied: Draft) -> None:
        """Drop the edits that the stack now has. Another tab may have made more while they were applied."""
        draft = self.draft
        draft.base, draft.running = starts.running(self.stack), None
        self._reset()
        draft.files = {
            name: text for name, text in draft.files.items() if (name, text) not in applied.files.items()
        }
        self.set_parameters({})
        if draft.environments == applied.environments:
            draft.environments = None

    def catch_up(self) -> list[str]:
        """Merge the stack's latest version in. Like the other merges, this returns what to tell the user."""
        if not self.overtaken_by:
            return []
        self._deed = "You merged the stack's change into your draft."
        latest = starts.running(self.stack)
        return self._merge(self._known, latest, latest)

    def bring_in_attempt(self) -> list[str]:
        if self.overtaken_by or not (attempt := self.omitted_attempt):
            return []
        self._deed = "You merged the change that was rolled back into your draft."
        latest = starts.running(self.stack)
        return self._merge(latest, attempt.revision, latest)

    def keep_attempt(self) -> None:
        if rollback := self.undercut_by:
            self.draft.running = rollback.revision
            self._reset()

    def take_out_attempt(self) -> list[str]:
        if not (goal := self.undercut_by.revision if self.undercut_by else self.draft.running):
            return []
        self._deed = "You took the change that was rolled back out of your draft."
        return self._merge(self._known if self.undercut_by else self.draft.base, goal, goal)

    def _merge(self, ancestor: Revision, theirs: Revision, running: Revision) -> list[str]:
        """The draft keeps its base only if that has a root template or options which it could not record."""
        draft = self.draft
        merged = Merge(self.version_of(ancestor), self.edited, self.version_of(theirs))
        if starts.options_of(draft.base) == starts.options_of(ancestor):
            draft.base = theirs
        draft.running = None if draft.base == running else running
        draft.files, draft.parameters = {}, {}
        self._reset()
        for name in self.base.files | merged.files:
            self._set_file(name, merged.files.get(name))
        self.set_parameters(dict.fromkeys(self.base.blueprint.parameters) | merged.parameters)
        self.set_environments(merged.environments)
        return merged.remarks
