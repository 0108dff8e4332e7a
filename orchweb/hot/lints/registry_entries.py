"""Registry entries that can have no effect."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase

from orchweb.hot import codes
from orchweb.hot.bundle import Bundle
from orchweb.hot.diagnostics.extras import Correction, Extras
from orchweb.hot.diagnostics.source import Document
from orchweb.hot.diagnostics.spelling import nearest
from orchweb.hot.environment.reader import RULES
from orchweb.hot.environment.registry import Registry, is_template_name
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import Problem, ProblemError


def lint_wildcards(registry: Registry, is_built_in: Callable[[str], bool]) -> Iterator[Problem]:
    """Heat takes entries in sort order, in which `*` comes before any letter."""
    for name, entry in registry.user.entries.items() if registry.user.wildcards else ():
        with suppress(ProblemError):
            chosen = registry.resolve(name, "", is_built_in)
            winner = chosen.via[0] if chosen.found and chosen.via else entry
            if not name.endswith("*") and winner in registry.user.wildcards and chosen.name != entry.target:
                message = "The wildcard {wildcard} wins over this entry, so {name} is {chosen}."
                where = f"line {winner.source.range.line} of {winner.source.file}"
                hint = f"Narrow the wildcard on {where}, or list the types that it stands for."
                yield codes.WILDCARD_HIDES_ENTRY(
                    message, wildcard=winner.name, name=name, chosen=chosen.name, at=entry.source, hint=hint
                )


def lint_targets(registry: Registry, bundle: Bundle) -> Iterator[Problem]:
    """Heat's clients refuse an entry whose file is missing, even if no resource has that type."""
    for entry in registry.user.entries.values():
        if is_template_name(entry.target):
            try:
                bundle.find(entry.target, entry.source.file)
            except ProblemError as error:
                yield error.problems[0].under(entry.source).as_warning()


def lint_rules(environment: Document, resources: Collection[str]) -> Iterator[Problem]:
    """An environment may serve several templates, so only a near miss counts."""
    source = environment.top / "resource_registry" / "resources"
    scoped = Selector(source.path).select(environment.data)
    for name, section in scoped.items() if isinstance(scoped, dict) else ():
        rules = [key for key in RULES if isinstance(section, dict) and key in section]
        is_unmatched = rules and not any(fnmatchcase(resource, name) for resource in resources)
        if is_unmatched and (meant := nearest(name, resources)):
            message = "There is no resource {name}, so its {rules} have no effect."
            hint, extras = f"Did you mean {meant}?", Extras(correction=Correction(name, meant, is_key=True))
            yield codes.UNMATCHED_RULE(
                message, name=name, rules=rules, at=source / name, hint=hint, extras=extras
            )
