"""Decides which names in a child stack are hidden values. A name that was shown already stays."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from orchweb.hot.loading.loader import load
from orchweb.hot.problems import ProblemError
from orchweb.hot.secrets.aliases import Aliases, names_in
from orchweb.hot.template.reader import Template
from orchweb.hot.values import Secret, Value, conceal
from orchweb.resources.resource import PlanContext, Resource


def is_index(name: str) -> bool:
    return name.isdecimal() and len(name) < 4


def member_names(group: Resource, by_name: Value) -> list[str]:
    """The names of members that are the keys of a map. Those of a secret map are secret too."""
    is_secret = isinstance(by_name, Secret)
    names = list(by_name.value if is_secret else by_name)
    aliases = _hide(group, (name for name in names if is_secret and not is_index(name)))
    return list(map(aliases.of, names))


def by_original_name(group: Resource, by_member: Value) -> Value:
    aliases = Aliases.kept_in(group.data)
    if not (aliases.hidden and isinstance(by_member, dict)):
        return by_member
    return conceal({aliases.original(name): value for name, value in by_member.items()})


def hide_names_in_template(stack: Resource, text: Value, context: PlanContext) -> None:
    """For a template whose text was computed from a secret."""
    if isinstance(text, Secret):
        with suppress(ProblemError):
            names = names_in(load("", text.value, context.bundle.limits)[0].data)
            _hide(stack, filter(context.secrets.holds_secret, names))


def with_hidden_types(template: Template, context: PlanContext) -> Template:
    resources = {
        name: replace(definition, type_is_secret=context.secrets.holds_secret(definition.type or ""))
        for name, definition in template.resources.items()
    }
    return replace(template, resources=resources)


def _hide(owner: Resource, names: Iterable[str]) -> Aliases:
    """Renaming a resource that exists would replace it."""
    shown = owner.child.members if owner.child else {}
    aliases = Aliases.kept_in(owner.data).including(name for name in names if name not in shown)
    aliases.keep_in(owner.data)
    return aliases
