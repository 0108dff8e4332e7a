"""Leads from what a reason's words name to the places where that is written."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from orchweb.engine.diagnose import diagnose
from orchweb.engine.tree import ResourceNode, StackNode
from orchweb.heat.reasons.problems import TIME_RAN_OUT
from orchweb.heat.reasons.text import compact
from orchweb.heat.reasons.wordings import WORDINGS
from orchweb.heat.reasons.written import Region, is_within
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.source import Path, SourceRef
from orchweb.hot.problems import Code

_LONGEST = 20_000
_OTHERS_WORDS = re.compile("Deploymenttoserverfailed|WaitCondition(Failure|Timeout):|Wenttostatus")
"""A guest or a cloud wrote what follows, so it says nothing about these templates."""
_STACK_NAME = re.compile(r'Stack"([^"]+)"')


class Subject(Struct, frozen=True):
    code: Code
    source: SourceRef
    stacks: tuple[StackNode, ...]
    """The stacks in which the place may be meant. A file can be used by several."""
    node: ResourceNode | None = None
    """The resource to which the reason's path has led, if the place was found from that."""

    def diagnostic(self, words: str) -> Diagnostic:
        if self.code is codes.TIMED_OUT:
            problem = self.code(TIME_RAN_OUT, at=self.source)
        else:
            problem = self.code("{reason}", reason=words, at=self.source)
        stack = self.stacks[0]
        holders = (node for node in stack.nodes.values() if is_within(self.source, node.definition.source))
        node = self.node or next(holders, None)
        found = diagnose(problem, stack.state, node.state if node else None)
        if len(self.stacks) == 1:
            return found
        return replace(found, resource=None, trace=(), family=None, members=(), group_size=None)


def nested_stacks(stack: StackNode) -> Iterator[StackNode]:
    """The first member of a group stands for the others that are written in the same place."""
    for node in {node.definition.source: node for node in reversed(stack.nodes.values())}.values():
        if child := node.child or node.sample:
            yield child
            yield from nested_stacks(child)


def is_whole_message(words: str) -> bool:
    text = compact(words[:_LONGEST])
    return any(wording.pattern.search(text) for wording in WORDINGS)


def subjects_under(root: StackNode, words: str) -> list[Subject]:
    """For words with no path before them: every place in the tree that they fit."""
    stacks = [stack for stack in (root, *nested_stacks(root)) if not stack.state.is_group]
    if named := _STACK_NAME.search(compact(words)):
        likely = [stack for stack in stacks if _is_called(stack, named[1])] or [root]
        if found := _subjects(map(Region, likely), words):
            return found
    # Heat puts something before the words of a nested stack's error, if only "Failed to validate".
    is_roots = not named and not re.search("Failedtovalidate|failed:", compact(words))
    return (_subjects([Region(root)], words) if is_roots else []) or _subjects(map(Region, stacks), words)


def subjects_in(node: ResourceNode, at: Path, words: str) -> list[Subject]:
    """For the words after a path: the places that they fit in its resource, and in that one's stack."""
    child = node.child or node.sample
    below = [Region(child)] if child and not child.state.is_group and not at else []
    return _subjects([Region(node.stack, node, at), *below], words)


def _is_called(stack: StackNode, name: str) -> bool:
    """Heat names a nested stack after its parent and its resource, and adds twelve random characters."""
    if (owner := stack.state.owner) is None:
        return False
    own = r"\w+" if owner.stack.is_group else re.escape(compact(owner.name))
    above = rf"-{re.escape(compact(owner.stack.owner.name))}-\w{{12}}" if owner.stack.owner else ""
    return bool(re.search(rf"{above if owner.stack.is_group else ''}-{own}-[a-z0-9]{{12}}$", name))


def _subjects(searched: Iterable[Region], words: str) -> list[Subject]:
    regions, text = list(searched), _OTHERS_WORDS.split(compact(words[:_LONGEST]))[0]
    for wording in WORDINGS:
        if not (match := wording.pattern.search(text)):
            continue
        places: dict[SourceRef, list[Region]] = {}
        for region in regions:
            for source in wording.find(region, *match.groups()):
                places.setdefault(source, []).append(region)
        if places:
            return [
                Subject(wording.code, source, (found[0].stack,), found[0].node)
                if found[0].node
                else Subject(wording.code, source, tuple(region.stack for region in found))
                for source, found in places.items()
            ]
    return []
