"""The data step of `0014_hidden_names`: takes out of stored rows what is no longer stored in the clear."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

from django.apps.registry import Apps
from django.conf import settings
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from orchweb.engine.blueprint.model import Blueprint, learn_hidden
from orchweb.hot.bundle import Bundle
from orchweb.hot.secrets import Secrets
from orchweb.hot.secrets.declarations import Names
from orchweb.hot.values import MASK, Secret, Value, transform
from orchweb.stacks.migrations.backfills.redact_names import (
    Rows,
    hide_former_names,
    hide_ids,
    hide_names,
    rewrite,
)
from orchweb.stacks.storage.vacuum import VACUUM_DUE

_STREAMS = ("console_log", "deploy_stdout", "deploy_stderr")


def redact_stored(apps: Apps, schema_editor: object) -> None:
    def rows(model: str) -> QuerySet[Any]:
        return QuerySet(apps.get_model("stacks", model))

    # Both raise with the wrong key, before anything has been encrypted with it.
    ring, source = rows("Keyring").first(), rows("SourceFile").first()
    if source or rows("SoftwareConfig").exists():
        ring = ring or rows("Keyring").create(keys={"retired": []})
        rows("Keyring").filter(pk=ring.pk).update(keys=ring.keys | {VACUUM_DUE: True})
    _encrypt(rows("SoftwareConfig"), name=str, group=str)
    _encrypt(rows("SoftwareDeployment"), server_id=str)
    _encrypt(rows("Intent"), parent=str, kept=str.splitlines)
    hidden_in = lru_cache(maxsize=64)(partial(_hidden_in, rows))
    for root_id in list(rows("Run").values_list("pk", flat=True)):
        secrets = _learn_again(rows, root_id, hidden_in)
        hide_names(rows, root_id, secrets)
        hide_former_names(rows, root_id, secrets)
        hide_ids(rows, root_id)
        _mark_configs(rows, root_id, secrets)
        _mask_texts(rows, root_id, secrets)


def _encrypt(rows: QuerySet[Any], **conversions: Callable[[str], Value]) -> None:
    """The fields are encrypted ones already, so their columns are read as plain text."""
    columns = (Cast(name, TextField()) for name in conversions)
    for key, *texts in list(rows.values_list("pk", *columns)):
        values = {
            name: convert(text) for (name, convert), text in zip(conversions.items(), texts, strict=True)
        }
        rows.filter(pk=key).update(**values)


def _hidden_in(rows: Rows, revision_id: int, masked_by_heat: frozenset[str]) -> Secrets:
    revision, secrets = rows("Revision").get(pk=revision_id), Secrets()
    texts = dict(rows("SourceFile").filter(pk__in=set(revision.files.values())).values_list("pk", "text"))
    files = {name: texts[digest] for name, digest in revision.files.items() if digest in texts}
    if masked_by_heat or any("hid" in text for text in files.values()):
        blueprint = Blueprint(
            files,
            revision.template,
            revision.environments,
            revision.parameters,
            operator_environments=revision.operator_environments,
        )
        bundle = Bundle(files, settings.LIMITS, relative=revision.relative)
        learn_hidden(blueprint, bundle, secrets, Names(hidden=set(masked_by_heat)))
    return secrets


def _learn_again(rows: Rows, root_id: object, hidden_in: Callable[[int, frozenset[str]], Secrets]) -> Secrets:
    """Add the short secrets, the names, and what is given to templates that were never built."""
    run = rows("Run").filter(pk=root_id)
    stored = run.values_list("known_secrets", flat=True).get()
    secrets, recent = Secrets.from_json(stored), dict(stored.get("recent", {}))
    marked = [
        (name, value)
        for parameters in rows("Stack").filter(root_id=root_id).values_list("parameters", flat=True)
        for name, value in parameters.items()
        if isinstance(value, Secret)
    ]
    masked_by_heat = frozenset(name for name, value in marked if value == Secret(MASK))
    for revision_id in set(rows("Operation").filter(stack_id=root_id).values_list("revision_id", flat=True)):
        secrets |= (found := hidden_in(revision_id, masked_by_heat))
        if (key := str(revision_id)) in recent:
            recent[key] = sorted(map(list, {*map(tuple, recent[key]), *found.spans}))
    secrets.add([value for name, value in marked if name in secrets.names])
    for attributes in rows("Resource").filter(root_id=root_id).values_list("attributes", flat=True):
        secrets.add_derived(attributes)
    run.update(known_secrets=secrets.to_json() | {"recent": recent})
    return secrets


def _mark_configs(rows: Rows, root_id: object, secrets: Secrets) -> None:
    for config_id, group in _configs(rows, root_id):
        config = rows("SoftwareConfig").filter(pk=config_id)
        for stored in config.values_list("group", flat=True):
            is_secret = isinstance(group, Secret) or secrets.holds_secret(stored)
            config.update(root_id=root_id, group=Secret(stored) if is_secret else stored)


def _configs(rows: Rows, root_id: object) -> Iterator[tuple[object, Value]]:
    """The id of each config that a stack made, and its group with any mark."""
    config_types = r"^OS::Heat::(\w+Config|SoftwareComponent|MultipartMime)$"
    made = rows("Resource").filter(
        root_id=root_id, kind__regex=config_types, physical_id__regex=r"^[0-9a-f-]{36}$"
    )
    for config_id, properties in list(made.values_list("physical_id", "properties")):
        yield config_id, properties.get("group")
    deployed = rows("SoftwareDeployment").filter(root_id=root_id).values_list("config_id", flat=True)
    yield from ((config_id, None) for config_id in list(deployed))


def _mask_texts(rows: Rows, root_id: object, secrets: Secrets) -> None:
    reason = lru_cache(maxsize=1024)(secrets.mask_reason)

    def texts(value: Value) -> Value:
        return transform(value, lambda item: reason(item) if isinstance(item, str) else item)

    def fault(stored: Value) -> Value:
        return stored and stored | {"text": reason(stored["text"])}

    def diagnostic(stored: dict[str, Value]) -> Value:
        said = {key: texts(stored[key]) for key in ("message", "hint", "arguments") if key in stored}
        printed = {key: secrets.mask(stored[key]) for key in (*_STREAMS, "snippet") if stored.get(key)}
        return stored | said | printed

    def link_id(stored: str) -> str:
        """Events outlive the link that `hide_ids` goes by."""
        is_link = ":" in stored and not stored.startswith("arn:")
        return MASK if is_link and secrets.values.intersection(re.split("[:=]", stored)) else stored

    def own(model: str) -> QuerySet[Any]:
        return rows(model).filter(root_id=root_id)

    rewrite(own("Stack"), reason=reason, fault=fault)
    rewrite(own("Resource"), reason=reason, fault=fault, waiting_for=reason, description=secrets.mask)
    rewrite(own("Event"), reason=reason, physical_id=link_id)
    rewrite(own("Cause"), details=diagnostic)
    rewrite(own("Output"), note=reason, errors=lambda errors: list(map(diagnostic, errors)))
    rewrite(own("SoftwareDeployment"), status_reason=reason, note=reason)
    rewrite(rows("Operation").filter(stack_id=root_id), reason=reason)
