"""Where a value came from. It is worked out on demand, by evaluating again over stored state.

`paths` finds the value that was asked for. `stacks`, `expressions` and `settings` each say what lies
directly behind one kind of thing, as a `Lead`. `steps` follows those leads, within bounds, and masks them.
`related` follows them for a diagnostic, and `scripts`, `texts` and `assembling` for one line of a script.
"""

from collections.abc import Callable
from functools import cache

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.expand import expand_root
from orchweb.engine.provenance.past import Past, earlier_property
from orchweb.engine.provenance.paths import NoSuchValueError, find
from orchweb.engine.provenance.stacks import Earlier, StackLeads, keep_untold
from orchweb.engine.provenance.steps import NOT_TOLD, UNTOLD, Lead, Step, follow
from orchweb.engine.state import ResourceState, StackState
from orchweb.engine.tree import Tree
from orchweb.hot.bundle import Bundle
from orchweb.hot.constraints import Checking
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.limits import Limits
from orchweb.hot.secrets import Secrets

__all__ = ["NOT_TOLD", "UNTOLD", "NoSuchValueError", "Past", "Step", "root_leads", "trace"]


def root_leads(
    files: Blueprint,
    state: StackState,
    limits: Limits,
    secrets: Secrets,
    earlier: Earlier = lambda resource, name, keys: None,
    bundle: Bundle | None = None,
) -> StackLeads | None:
    """Expand a stored root again. None if its template cannot be read."""
    tree = Tree(files, bundle or files.bundle(limits), Checking(limits), secrets, deploying=False)
    tree.index(state.walk())
    stored = state.parameters
    if node := expand_root(tree, state).node:
        keep_untold(node, stored)
    return StackLeads(node, earlier) if node else None


def trace(
    blueprint: Blueprint,
    root: StackState,
    path: str,
    limits: Limits,
    secrets: Secrets,
    *,
    revealed: bool,
    built_from: Callable[[ResourceState], Past | None] = lambda resource: None,
) -> Step:
    """This uses `root` up. See `paths` for the form of `path`."""

    @cache
    def leads_of(past: Past) -> StackLeads | None:
        return root_leads(past.blueprint, past.root, limits, secrets)

    def earlier(resource: ResourceState, name: str, keys: Path) -> Lead | None:
        past = built_from(resource)
        return earlier_property(past, leads_of(past) if past else None, resource, name, keys)

    if (top := root_leads(blueprint, root, limits, secrets, earlier)) is None:
        raise NoSuchValueError("The stack's template cannot be read, so none of its values can be traced.")
    return follow(find(top, path, revealed=revealed), None if revealed else secrets)
