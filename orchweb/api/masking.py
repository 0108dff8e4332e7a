"""What a caller may see of a stack's values: members get them as they are, and readers masked."""

from collections.abc import Iterable
from functools import cached_property
from uuid import UUID

from orchweb.accounts.models import Membership
from orchweb.engine.blueprint.model import Blueprint
from orchweb.hot.secrets import Secrets
from orchweb.hot.values import MASK, Value, reveal, transform
from orchweb.stacks import reports
from orchweb.stacks.models import Run


class Masker:
    """Masks the values under one root stack. With no root, secrets are known only by their marks."""

    def __init__(self, actor: Membership, root_id: UUID | None = None) -> None:
        self.reveals, self._root_id = actor.can_write, root_id

    @classmethod
    def for_roots(cls, actor: Membership, root_ids: Iterable[UUID | None]) -> dict[UUID | None, "Masker"]:
        """A masker for each root, at the cost of one query for them all."""
        maskers = {root_id: cls(actor, root_id) for root_id in root_ids}
        if not actor.can_write:
            for run in Run.objects.filter(pk__in=maskers.keys() - {None}).only("known_secrets"):
                maskers[run.pk].secrets = run.secrets
        return maskers

    @cached_property
    def secrets(self) -> Secrets:
        run = self._root_id and Run.objects.only("known_secrets").filter(pk=self._root_id).first()
        return run.secrets if run else Secrets()

    def value(self, value: Value) -> Value:
        """A stored value, which has its marks."""
        return reveal(value) if self.reveals else self.secrets.mask_value(value)

    def software(self, value: Value) -> Value:
        """Part of a config or a deployment. Nothing tells the secrets in one that no stack made."""
        if self.reveals or self._root_id:
            return self.value(value)
        return transform(value, lambda item: item and MASK)

    def document(self, document: Value) -> Value:
        """A parsed template or environment, which has no marks."""
        return reveal(document) if self.reveals else self.secrets.mask_document(document)

    def files(self, blueprint: Blueprint, names: list[str]) -> dict[str, str]:
        if self.reveals:
            return {name: blueprint.files[name] for name in names}
        return {
            name: "\n".join(reports.masked_source(name, blueprint.files[name], self.secrets).lines)
            for name in names
        }

    def export(self, exported: Value, *, is_group: bool = False) -> Value:
        """An export has lost its marks, so a reader gets nothing that its resources stored or were given."""
        if self.reveals:
            return exported
        shown = dict(exported)
        for key, item in exported.items():
            if key in ("resource_data", "metadata", "files") or (
                key == "template" and (is_group or "type" in exported)
            ):
                shown[key] = self.secrets.mask_value(transform(item, lambda _: MASK))
            elif key == "resources":
                # A member's key may be a hidden name, for which its own `name` is the alias.
                shown[key] = {resource["name"]: self.export(resource) for resource in item.values()}
            else:
                shown[key] = self.document(item)
        return shown
