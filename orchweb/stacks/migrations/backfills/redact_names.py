"""Part of the data step of `0014_hidden_names`: the names and ids that are made from hidden values."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from django.db.models import Q, QuerySet

from orchweb.engine.state import HIDDEN_ID
from orchweb.hot.secrets import Secrets
from orchweb.hot.secrets.aliases import Aliases
from orchweb.hot.values import MASK, Secret, Value, transform
from orchweb.resources.nesting.hidden_names import is_index

Rows = Callable[[str], QuerySet[Any]]

_DEPLOYMENT_GROUPS = ("OS::Heat::SoftwareDeploymentGroup", "OS::Heat::StructuredDeploymentGroup")
_REMOTE_STACK = "OS::Heat::Stack"
_NAMING = ("message", "hint", "resource", "output", "path", "members", "blocked", "trace", "arguments")
"""The parts of a stored diagnostic that can name a resource or an output."""


def rewrite(rows: QuerySet[Any], **changes: Callable[[Any], Value]) -> None:
    """Pass fields through functions, and store the rows in which that makes a difference."""
    changed = []
    for old in rows.values("pk", *changes).iterator():
        if new := {
            name: value for name, change in changes.items() if (value := change(old[name])) != old[name]
        }:
            changed.append((old["pk"], new))
    for key, new in changed:
        rows.model._base_manager.filter(pk=key).update(**new)


def hide_ids(rows: Rows, root_id: object) -> None:
    """The id of a link, such as a router's interface, is made of the ids of its ends."""
    links = rows("Resource").filter(
        root_id=root_id, kind__startswith="OS::Neutron::", physical_id__contains=":"
    )
    for link in list(links):
        parts = re.split("[:=]", link.physical_id)
        if any(isinstance(value, Secret) and value.value in parts for value in link.properties.values()):
            _hide_id(rows, link)


def _hide_id(rows: Rows, resource: Any) -> None:
    data = resource.data | {HIDDEN_ID: Secret(resource.physical_id)}
    rows("Resource").filter(pk=resource.pk).update(physical_id=MASK, data=data)
    rows("Event").filter(root_id=resource.root_id, physical_id=resource.physical_id).update(physical_id=MASK)


def hide_names(rows: Rows, root_id: object, secrets: Secrets) -> None:
    """Give aliases to what `nesting.hidden_names` would have, so that the next update replaces nothing."""
    owners = rows("Resource").filter(root_id=root_id, kind__in=(*_DEPLOYMENT_GROUPS, _REMOTE_STACK))
    for key in list(owners.values_list("pk", flat=True)):
        owner = owners.get(pk=key)
        stacks = rows("Stack").filter(owner_id=key)
        events = rows("Event").filter(stack__in=stacks).exclude(resource_id=None)
        named = (rows("Resource").filter(stack__in=stacks), rows("Output").filter(stack__in=stacks), events)
        names = dict.fromkeys(name for found in named for name in found.values_list("name", flat=True))
        if isinstance(owner.properties.get("servers"), Secret):
            aliases = Aliases(tuple(name for name in names if not is_index(name)))
        elif isinstance(owner.properties.get("template"), Secret):
            parameters = (name for given in stacks.values_list("parameters", flat=True) for name in given)
            aliases = Aliases().including(filter(secrets.holds_secret, [*names, *parameters]))
            for found in (named[0], events):
                rewrite(found, type=lambda written: MASK if secrets.holds_secret(written) else written)
        else:
            continue
        if aliases.hidden:
            for found in named:
                rewrite(found, name=aliases.of)
            rewrite(stacks, parameters=aliases.in_keys, json_parameters=partial(_in_texts, aliases.of))
            _use_aliases(rows, owner, aliases)


def hide_former_names(rows: Rows, root_id: object, secrets: Secrets) -> None:
    """A deleted group has left only its history, which does not tell whether its `servers` were hidden."""
    stacks, events = (rows(model).filter(root_id=root_id) for model in ("Stack", "Event"))
    may_hide = bool(secrets) or stacks.filter(pk=root_id).exclude(deleted_at=None).exists()
    owners = events.filter(type__in=(*_DEPLOYMENT_GROUPS, _REMOTE_STACK)).exclude(resource_id=None)
    # The innermost go first, since an alias changes the addresses below it.
    found = sorted(set(owners.values_list("address", "type")), reverse=True) if may_hide else []
    for address, resource_type in found:
        gone = stacks.filter(address=address).exclude(deleted_at=None)
        members = events.filter(stack__in=gone).exclude(resource_id=None)
        names = members.order_by("pk").values_list("name", flat=True)
        is_hidden = (
            secrets.holds_secret if resource_type == _REMOTE_STACK else lambda name: not is_index(name)
        )
        aliases = Aliases().including(filter(is_hidden, names))
        if aliases.hidden:
            rewrite(members, name=aliases.of)
            _use_in_history(rows, root_id, address, aliases)


def _use_in_history(rows: Rows, root_id: object, owner: str, aliases: Aliases) -> None:
    """Another group may have the same address by now, so what still exists is left alone."""
    spelling = _Spelling(owner, aliases)
    stacks, events = (rows(model).filter(root_id=root_id) for model in ("Stack", "Event"))
    gone = stacks.filter(spelling.below | Q(address=owner)).exclude(deleted_at=None)
    rewrite(
        events.filter(stack__in=gone),
        address=spelling.address,
        reason=spelling.text,
        physical_id=lambda old: MASK if spelling.word.search(old) else old,
    )
    rewrite(events.filter(spelling.above), reason=spelling.text)
    rewrite(gone, address=spelling.address, reason=spelling.text, fault=spelling.text)
    rewrite(stacks.filter(spelling.above), reason=spelling.text)
    rewrite(rows("Cause").filter(root_id=root_id), details=spelling.diagnostic)
    rewrite(rows("Operation").filter(stack_id=root_id), reason=spelling.text)


class _Spelling:
    """Puts the aliases of the members of the resource at `owner` in texts and addresses."""

    def __init__(self, owner: str, aliases: Aliases) -> None:
        self._aliases, self._prefix = aliases, f"{owner}."
        names = "|".join(map(re.escape, sorted(aliases.hidden, key=len, reverse=True)))
        self.word = re.compile(rf"(?<![^\W_])(?:{names})(?![^\W_])")
        self._step = re.compile(rf"(?<=^{re.escape(self._prefix)})(?:{names})(?=\.|$)")
        self.below = Q(address__startswith=self._prefix)
        self.above = Q(address__in=["", *(owner[: dot.start()] for dot in re.finditer(r"\.", self._prefix))])

    def _alias(self, found: re.Match[str]) -> str:
        return self._aliases.of(found[0])

    def text(self, value: Value) -> Value:
        return _in_texts(partial(self.word.sub, self._alias), value)

    def address(self, old: str) -> str:
        return self._step.sub(self._alias, old)

    def diagnostic(self, stored: dict[str, Value]) -> Value:
        is_below = f"{stored.get('resource')}.".startswith(self._prefix)
        return stored | {key: self.text(stored[key]) for key in _NAMING if key in stored and is_below}


def _in_texts(change: Callable[[str], str], value: Value) -> Value:
    return transform(value, lambda item: change(item) if isinstance(item, str) else item)


def _use_aliases(rows: Rows, owner: Any, aliases: Aliases) -> None:
    """Put the aliases in the addresses below `owner`, and in the texts that it, and those above it, hold."""
    listed = {
        key: _in_texts(aliases.of, owner.data[key]) for key in ("members", "in_service") if key in owner.data
    }
    aliases.keep_in(data := owner.data | listed)
    rows("Resource").filter(pk=owner.pk).update(data=data)
    spelling = _Spelling(owner.address, aliases)
    text, address, diagnostic = spelling.text, spelling.address, spelling.diagnostic

    def own(model: str) -> QuerySet[Any]:
        return rows(model).filter(root_id=owner.root_id)

    below, above = spelling.below, spelling.above
    for resource in list(own("Resource").filter(below)):
        if spelling.word.search(resource.physical_id):  # Others may refer to it, so it stays what it is.
            _hide_id(rows, resource)
    deployments = own("SoftwareDeployment").filter(resource_id__in=own("Resource").filter(below).values("pk"))
    rewrite(
        rows("SoftwareConfig").filter(pk__in=deployments.values("config_id")),
        name=text,
        inputs=_with_name(text),
    )
    rewrite(own("Resource").filter(below), physical_name=text, waiting_for=text)
    for model in ("Resource", "Stack"):
        rewrite(own(model).filter(below | above), address=address, reason=text, fault=text)
    rewrite(own("Event").filter(below | above), address=address, reason=text)
    rewrite(own("Cause"), details=diagnostic)
    rewrite(own("Output"), note=text, errors=lambda errors: list(map(diagnostic, errors)))
    rewrite(rows("Operation").filter(stack_id=owner.root_id), reason=text)
    rewrite(rows("Snapshot").filter(stack_id=owner.root_id), data=partial(_in_export, owner.address, aliases))


def _in_export(address: str, aliases: Aliases, exported: Value) -> Value:
    """An export keeps the hidden names as keys, for Heat. Readers are shown the aliases."""
    resources = dict(exported.get("resources", {}))
    for name, resource in resources.items():
        if name == address and "resources" in resource:
            members = {
                key: member | {"name": aliases.of(key)} for key, member in resource["resources"].items()
            }
            resources[name] = resource | {
                "resources": members,
                "template": aliases.in_template(resource["template"]),
            }
        elif address.startswith(f"{name}."):
            resources[name] = _in_export(address.removeprefix(f"{name}."), aliases, resource)
    return exported | {"resources": resources} if resources else exported


def _with_name(change: Callable[[Value], Value]) -> Callable[[Value], Value]:
    """A server is told the name of each deployment, as one of its inputs."""
    return lambda inputs: [
        entry | {"value": change(entry["value"])} if entry["name"] == "deploy_resource_name" else entry
        for entry in inputs
    ]
