"""What a caller may see of a stack's values: members get them as they are, and readers masked."""

from collections.abc import Iterable
from functools import cached_property
from uuid import UUID

from orchweb.accounts.models import Membership
from orchweb.engine.blueprint import Blueprint
from orchweb.hot.secrets import Secrets
from orchweb.hot.values import MASK, Secret, Value, reveal, transform
from orchweb.stacks import reports
from orchweb.stacks.models import Run, Stack


def without_hidden(document: Value, names: set[str]) -> Value:
    """Mask what a template or an environment gives to hidden parameters, however short it is."""
    if isinstance(document, list):
        return [without_hidden(item, names) for item in document]
    if not isinstance(document, dict):
        return document
    if document.get("hidden") and "type" in document:
        return document | ({"default": MASK} if "default" in document else {})
    return {
        key: MASK if key in names and not _declares(item) else without_hidden(item, names)
        for key, item in document.items()
    }


def _declares(item: Value) -> bool:
    return isinstance(item, dict) and "type" in item and bool(item.get("hidden"))


class Masker:
    """For the values under one root stack. With no root, it knows secrets only by their marks."""

    def __init__(self, actor: Membership, root_id: UUID | None = None) -> None:
        self.reveals, self._root_id = actor.can_write, root_id

    @classmethod
    def for_roots(cls, actor: Membership, root_ids: Iterable[UUID | None]) -> dict[UUID | None, "Masker"]:
        """One for each root, at the cost of one query for them all."""
        maskers = {root_id: cls(actor, root_id) for root_id in root_ids}
        if not actor.can_write:
            for run in Run.objects.filter(pk__in=maskers.keys() - {None}).only("known_secrets"):
                maskers[run.pk].secrets = run.secrets
        return maskers

    @cached_property
    def secrets(self) -> Secrets:
        return Run.objects.only("known_secrets").get(pk=self._root_id).secrets if self._root_id else Secrets()

    @cached_property
    def _hidden_names(self) -> set[str]:
        family = Stack.objects.filter(root=self._root_id).values_list("parameters", flat=True)
        return {name for given in family for name, value in given.items() if isinstance(value, Secret)}

    def value(self, value: Value) -> Value:
        """A stored value, which has its marks."""
        return reveal(value) if self.reveals else self.secrets.mask_value(value)

    def document(self, document: Value) -> Value:
        """A parsed template or environment, which has none, and may have a secret as a key."""
        return reveal(document) if self.reveals else self._with_keys_masked(self.always_masked(document))

    def _with_keys_masked(self, data: Value) -> Value:
        if isinstance(data, dict):
            return {self.secrets.mask(key): self._with_keys_masked(item) for key, item in data.items()}
        return list(map(self._with_keys_masked, data)) if isinstance(data, list) else data

    def always_masked(self, data: Value) -> Value:
        """For members too. It also masks what is written for a hidden parameter, which has no mark yet."""
        return self.secrets.mask_value(without_hidden(data, self._hidden_names))

    def files(self, blueprint: Blueprint, names: list[str]) -> dict[str, str]:
        if self.reveals:
            return {name: blueprint.files[name] for name in names}
        return {
            name: "\n".join(reports.masked_source(name, blueprint.files[name], self.secrets).lines)
            for name in names
        }

    def export(self, exported: Value) -> Value:
        """An export has lost its marks, so a reader gets nothing that its resources stored or were given."""
        if self.reveals:
            return exported
        shown = dict(exported)
        for key, item in exported.items():
            if key in ("resource_data", "metadata", "files") or (key == "template" and "type" in exported):
                shown[key] = transform(item, lambda _: MASK)
            elif key == "resources":
                shown[key] = {name: self.export(resource) for name, resource in item.items()}
            else:
                shown[key] = self.document(item)
        return shown
