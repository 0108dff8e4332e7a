"""A user's edits to a stack, stored as they are made, with the true text of any secret."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Self

from django.conf import settings
from django.db import transaction

from orchweb.accounts.models import Membership
from orchweb.hot.bundle import OPERATOR
from orchweb.hot.values import Value
from orchweb.stacks import reports
from orchweb.stacks.models import Operation, Revision, Stack
from orchweb.web.editing import placeholders
from orchweb.web.editing.differences import Difference
from orchweb.web.editing.merging import merge
from orchweb.web.editing.versions import Version
from orchweb.web.models import Draft

NEW_TEMPLATE = "heat_template_version: 2021-04-16\n\nresources:\n"
NEW_ENVIRONMENT = "parameter_defaults: {}\n"


class EditError(Exception):
    """The text is for the person who asked."""


def last_tried(stack: Stack) -> Revision:
    """After a rollback, what needs mending is the version that failed."""
    attempt = stack.attempt
    assert attempt
    return (attempt.undoes or attempt).revision


def _contents(revision: Revision) -> Value:
    """A retry stores the same again, and the operator's files are not the user's to change."""
    files = {name: digest for name, digest in revision.files.items() if not name.startswith(OPERATOR)}
    options = (revision.template, revision.environments, revision.strict, revision.ignore)
    return files, revision.parameters, options


def _overlay(old: Mapping[str, Value], changes: Mapping[str, Value]) -> dict[str, Value]:
    return {name: value for name, value in {**old, **changes}.items() if value is not None}


class Workspace:
    """A stack as one user's draft would leave it. With no edits, that is the stack as it is."""

    def __init__(self, stack: Stack, draft: Draft) -> None:
        self.stack, self.draft = stack, draft
        self._secrets = reports.secrets_of(stack)

    @classmethod
    def of(cls, actor: Membership, stack: Stack) -> Self:
        draft = Draft.objects.filter(stack=stack, user=actor.user).first()
        return cls(stack, draft or Draft(stack=stack, user=actor.user, base=last_tried(stack)))

    @classmethod
    @contextmanager
    def changing(cls, actor: Membership, stack: Stack, seen: Revision | None = None) -> Iterator[Self]:
        """A first edit is one of the revision that its page had `seen`, which may no longer be the last."""
        with transaction.atomic():
            draft, _ = Draft.objects.select_for_update().get_or_create(
                stack=stack, user=actor.user, defaults={"base": seen or last_tried(stack)}
            )
            yield cls(stack, draft)
            if draft.size:
                draft.save()
            else:
                draft.delete()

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
        return Difference(self.base, self.edited, revealed=revealed)

    @cached_property
    def overtaken_by(self) -> Operation | None:
        """The operation that changed the stack's files or parameters after the draft was begun."""
        latest = last_tried(self.stack)
        if latest == self.draft.base or _contents(latest) == _contents(self.draft.base):
            return None
        return self.stack.operations.filter(revision=latest).select_related("user").first()

    def stamp(self, file: str | None) -> str:
        """A hash that changes whenever a file does, or with None the parameters and environments."""
        blueprint = self.edited.blueprint
        contents = [blueprint.parameters, blueprint.environments] if file is None else self.edited.text(file)
        return placeholders.fingerprint(contents)

    @property
    def fingerprint(self) -> str:
        """A hash that changes whenever the draft does, or the stack has another operation."""
        draft = self.draft
        changes = [draft.base_id, draft.files, draft.parameters, draft.environments]
        return placeholders.fingerprint([self.stack.operation_id, changes])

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

    def revert(self, name: str) -> None:
        if name not in self.base.files:
            return self.remove(name)
        before, now = self.base.blueprint.environments, list(self.edited.blueprint.environments)
        if name in before and name not in self.edited.files:
            now.insert(before.index(name), name)
        self._set_file(name, self.base.text(name))
        return self.set_environments(now)

    def _set_file(self, name: str, text: str | None) -> None:
        self.draft.files[name] = text
        if text == self.base.text(name):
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
        draft.base = last_tried(self.stack)
        draft.files = {
            name: text for name, text in draft.files.items() if (name, text) not in applied.files.items()
        }
        self.set_parameters({})
        if draft.environments == applied.environments:
            draft.environments = None

    def catch_up(self) -> None:
        """Make the same edits to the stack's latest version."""
        old, draft = self.base, self.draft
        draft.base = last_tried(self.stack)
        self.base = new = Version(draft.base.load(), self._secrets)
        for name, mine in list(draft.files.items()):
            if mine is not None and (theirs := new.text(name)) is not None:
                mine = merge(old.text(name) or "", mine, theirs)
            self._set_file(name, mine)
        self.set_parameters({})
        if draft.environments is not None:
            before, now = old.blueprint.environments, new.blueprint.environments
            kept = [name for name in draft.environments if name in now or name not in before]
            self.set_environments(kept + [name for name in now if name not in (*before, *kept)])
