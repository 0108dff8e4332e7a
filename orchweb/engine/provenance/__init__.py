"""Where a value came from. It is worked out on demand, by evaluating again over stored state.

`paths` finds the value that was asked for. `stacks`, `expressions` and `settings` each say what lies
directly behind one kind of thing, as a `Lead`. `steps` follows those leads, within bounds, and masks them.
"""

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.expand import expand_root
from orchweb.engine.provenance.paths import NoSuchValueError, find
from orchweb.engine.provenance.stacks import StackLeads, keep_untold
from orchweb.engine.provenance.steps import NOT_TOLD, UNTOLD, Step, follow
from orchweb.engine.state import StackState
from orchweb.engine.tree import Tree
from orchweb.hot.constraints import Checking
from orchweb.hot.limits import Limits
from orchweb.hot.secrets import Secrets

__all__ = ["NOT_TOLD", "UNTOLD", "NoSuchValueError", "Step", "trace"]


def trace(
    blueprint: Blueprint, root: StackState, path: str, limits: Limits, secrets: Secrets, *, revealed: bool
) -> Step:
    """This uses `root` up. See `paths` for the form of `path`."""
    bundle = blueprint.bundle(limits)
    tree = Tree(blueprint, bundle, Checking(limits), secrets, deploying=False)
    tree.index(root.walk())
    stored = root.parameters
    if (node := expand_root(tree, root).node) is None:
        raise NoSuchValueError("The stack's template cannot be read, so none of its values can be traced.")
    keep_untold(node, stored)
    lead = find(StackLeads(node), path, revealed=revealed)
    return follow(lead, None if revealed else secrets)
