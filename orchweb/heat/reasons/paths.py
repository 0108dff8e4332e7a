"""Follows the path in a status reason down a tree of templates, as far as is certain.

Names may hold dots, and a reason may break off anywhere, so the templates say where each name ends.
"""

import re

from msgspec import Struct
from msgspec.structs import replace

from orchweb.engine.diagnose import diagnose
from orchweb.engine.expand import expand_child
from orchweb.engine.plan.prepare import prepare
from orchweb.engine.tree import ResourceNode, StackNode
from orchweb.heat.reasons.problems import problem_in
from orchweb.heat.reasons.subjects import is_whole_message, subjects_in
from orchweb.heat.reasons.text import Reason, compact
from orchweb.heat.reasons.written import path_in
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic, Severity
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.diagnostics.spelling import listed, suggest
from orchweb.hot.problems import Problem
from orchweb.resources.base import NestingType
from orchweb.resources.heat.resource_group import ResourceGroup
from orchweb.resources.nesting.groups import GroupType

_STEP = r"(?:resources[.\[]|Errorin(?=[^:]+output))"
FIRST_STEP = re.compile(rf"(?<!engine\.){_STEP}|(?<![a-z_.])outputs\.")
"""Heat's loggers have names such as `heat.engine.resources.stack_resource`."""
_OPENING = re.compile(r"Resource[A-Z]+failed:")
_EXCEPTION = r"(?:[A-Z][A-Za-z]*)?(?:Error|Failure|Failed|Exception|Timeout)\.(?=resources)"
_ASIDE = rf"(?:[A-Z][A-Za-z]*)?:|{_EXCEPTION}"
"""An exception's name, or words such as `Resource CREATE failed:`, in the middle of a path."""
_NEXT_STEP = re.compile(rf"\.?(?:{_ASIDE})*({_STEP}|outputs\.)")
_PARTS = "properties|metadata|update_policy|condition"
_NAME_ENDS = rf"(?=\]|<|:|$|\.(?:{_ASIDE}|resources[.\[]|outputs\.|{_PARTS}|[a-z]*$))"
_OUTPUT_FOLLOWS = "(?=output)"
_FILE = re.compile(r"\]?(?:<[^>]*>?)?")
_INSIDE = re.compile(rf"(\.(?:{_PARTS}|value)[^:]*)?(?:\.[A-Z][A-Za-z]*(?=:))?:*")
_TWO_PATHS = re.compile(r"(?<![.\]])(resources[.\[][^:<]{1,999}):(resources[.\[][^:<]{1,999}):")
_MAX_SPLITS = 24
_SAID_BY_OTHERS = (codes.DEPLOYMENT_FAILED, codes.WAIT_FAILED, codes.WAIT_TIMED_OUT, codes.CLOUD_ERROR)
CUT_SHORT = "The reason is cut short"


class Trail(Struct, frozen=True):
    """How far a reason's path has been followed."""

    stack: StackNode
    node: ResourceNode | None = None
    output: str | None = None
    """The output of `stack` at which the path ends, if it does."""
    position: int = 0
    """Where the rest of the reason starts."""
    steps: int = 0
    doubt: str = ""
    """Why the cause may lie further on. It is empty if the whole path was followed."""
    is_cut: bool = False
    """The doubt is that the reason breaks off."""

    def cut_short(self, detail: str) -> "Trail":
        return replace(self, doubt=CUT_SHORT + detail, is_cut=True)

    def _ending(self, reason: Reason) -> tuple[Path, str]:
        """The rest of the path, within the resource or the output, and the words after it."""
        inside = _INSIDE.match(reason.compact, self.position)
        assert inside
        at: Path = path_in(inside[1] or "")
        words = "" if self.is_cut else reason.after(inside.end())
        if self.doubt:
            words = re.sub(r"^(\w+: )?(resources[.\[]\S*: (?:: )?)+|^[^: ]*: (: )?", "", words)
        return at, words

    def names_its_place(self, reason: Reason) -> bool:
        """Whether the words after the path lead further than the path does."""
        at, words = self._ending(reason)
        problem = problem_in(words, reason.text, at)
        return bool(self.node and not self.doubt and named_in(self.node, problem, words))

    def diagnostic(self, reason: Reason) -> Diagnostic:
        at, words = self._ending(reason)
        if self.output is not None:
            source = self.stack.template.outputs[self.output].source.below(at or ("value",))
            message = "The output {name} cannot be resolved" + (": {reason}" if words else ".")
            problem = codes.BAD_ARGUMENT(message, name=self.output, reason=words, at=source)
            return diagnose(problem, self.stack.state, output=self.output)
        problem = problem_in(words, reason.text, at)
        if self.node and not self.doubt and (named := named_in(self.node, problem, words)):
            return named
        return diagnose(problem, self.stack.state, self.node.state if self.node else None)


def named_in(node: ResourceNode, problem: Problem, words: str) -> Diagnostic | None:
    """The one place, in or below the resource that has `problem`, that the words of its reason name."""
    if problem.code in _SAID_BY_OTHERS:
        return None
    subjects = subjects_in(node, () if problem.code is codes.TIMED_OUT else problem.path, words)
    return subjects[0].diagnostic(words) if len(subjects) == 1 else None


def partial_trace(doubt: str) -> Diagnostic:
    return Diagnostic(Severity.WARNING, codes.PARTIAL_TRACE.name, doubt)


def in_order(stack: StackNode, reason: Reason) -> Reason:
    """Undo what a parent makes of a child's reason that has no exception's name.

    Heat takes the child's path for that name, and the child's first words for its path. So
    `resources.inner: Words: more` comes out as `resources.inner: resources.outer.Words: more`.
    """
    found = _TWO_PATHS.search(reason.compact)
    if not found or ((plain := follow(stack, reason)).steps and not plain.doubt):
        return reason
    opening, inner, rest = (
        reason.between(0, found.start()),
        reason.between(*found.span(1)),
        reason.after(found.end()),
    )
    start, end = found.span(2)
    best, rank = reason, (max(plain.steps, 1), True)
    for split in [start + dot.start() for dot in re.finditer(r"\.|$", found[2])][:_MAX_SPLITS]:
        words = f"{reason.between(split + 1, end)}: " if split < end else ""
        mended = Reason(f"{opening}{reason.between(start, split)}.{inner}: {words}{rest}")
        trail = follow(stack, mended)
        is_past_inner = trail.position >= found.end(1) + split - start
        if is_past_inner and (trail.steps, not trail.doubt) > rank:
            best, rank = mended, (trail.steps, not trail.doubt)
    return best


def follow(stack: StackNode, reason: Reason) -> Trail:
    """With no `steps`, the reason has no path that starts in `stack`."""
    trail = _follow_from(0, stack, reason)
    if not trail.steps and (opening := _OPENING.search(reason.compact)):
        # The words before it may only have looked like a path.
        return later if (later := _follow_from(opening.end(), stack, reason)).steps else trail
    return trail


def _follow_from(start: int, stack: StackNode, reason: Reason) -> Trail:
    trail, found = Trail(stack), FIRST_STEP.search(reason.compact, start)
    keyword, position = (found[0], found.end()) if found else ("", 0)
    while keyword:
        trail, goes_on = _step(trail, reason.compact, keyword, position)
        if not goes_on:
            return trail
        found = _NEXT_STEP.match(reason.compact, trail.position)
        keyword, position = (found[1], found.end()) if found else ("", 0)
    return _ended(trail, reason) if trail.steps else trail


def _ended(trail: Trail, reason: Reason) -> Trail:
    """A path is whole if words follow it, and they could not be the start of more path."""
    rest = reason.compact[trail.position :]
    has_words = re.search(r":.*[^:]", rest) and not re.fullmatch(rf"\.?(?:{_ASIDE})+re?s?o?u?r?c?e?s?", rest)
    words = reason.after(trail.position).rpartition(":")[2].strip(" .…")
    may_go_on = _holds_more(trail) and re.fullmatch(r"\w*|Resource \w+( f\w*)?", words)
    if has_words and (not may_go_on or is_whole_message(rest)):
        return trail
    if _holds_more(trail):
        return trail.cut_short(". The cause may lie further in.")
    return trail.cut_short(". The place is certain, but not the error.")


def _holds_more(trail: Trail) -> bool:
    return bool(trail.node and isinstance(trail.node.state.resource_type, NestingType))


def _step(trail: Trail, text: str, keyword: str, position: int) -> tuple[Trail, bool]:
    """Take the name at `position`, and say whether the path may go on from it."""
    is_output, owner = keyword == "Errorin", trail.node
    ends = _OUTPUT_FOLLOWS if is_output else _NAME_ENDS
    written = re.compile(rf"[^:<\]]+?{ends}").match(text, position)
    is_cut = not re.search(r"[:\]<]|\.resources", text[position:])
    if owner and isinstance(owner.state.resource_type, GroupType) and (is_cut or not written):
        return trail.cut_short(f" in the name of a member of {owner.state.address}."), False
    name = written[0] if written else text[position:]
    stack = _inside(owner, name) if owner else trail.stack
    if stack and keyword == "outputs.":
        return _output(replace(trail, stack=stack, node=None), text, position, r"(?=[.:]|$)"), False
    fitting = _fitting(stack, text, position, ends, is_cut) if stack else []
    if len(fitting) > 1:
        return trail.cut_short(f" in the name of a resource, which may be any of: {listed(fitting)}."), False
    if stack and fitting:
        node = stack.nodes.get(fitting[0]) or _prepared(stack.add(stack.template.resources[fitting[0]]))
        end = _past_file(text, position + len(compact(fitting[0])))
        after = Trail(stack, node, None, end, trail.steps + 1)
        return (_through_output(after, text) if is_output else after), True
    if stack and is_output and len(ways := _through_groups(trail, stack, text, position, name)) == 1:
        return ways[0], True
    if owner and written and name == compact(owner.definition.name):  # Some versions name a resource twice.
        return replace(trail, position=_past_file(text, written.end())), True
    return replace(trail, position=position if trail.steps else 0, doubt=_lost(owner, stack, name)), False


def _fitting(stack: StackNode, text: str, position: int, ends: str, is_cut: bool) -> list[str]:
    """The resource that is named at `position`. If the text ends there, all those that it may be."""
    names = {compact(name): name for name in stack.template.resources}
    if is_cut and (begun := [name for key, name in names.items() if key.startswith(text[position:])]):
        return begun
    ending = re.compile(ends)
    whole = [
        key for key in names if text.startswith(key, position) and ending.match(text, position + len(key))
    ]
    return [names[max(whole, key=len)]] if whole else []


def _through_groups(trail: Trail, stack: StackNode, text: str, position: int, member: str) -> list[Trail]:
    """In a chain of outputs Heat names a member, and not its group. These groups' members have the output."""
    ways = []
    for group in [node for node in stack.nodes.values() if isinstance(node.state.resource_type, GroupType)]:
        if (members := _inside(group, member)) and (node := members.nodes.get(member)):
            at_member = Trail(members, node, None, position + len(member), trail.steps + 2)
            inner = _inside(node, "")
            if inner and _output(Trail(inner), text, at_member.position + len("output"), "(?=:|$)").output:
                ways.append(_through_output(at_member, text))
    return ways


def _past_file(text: str, position: int) -> int:
    match = _FILE.match(text, min(position, len(text)))
    assert match
    return match.end()


def _lost(owner: ResourceNode | None, stack: StackNode | None, name: str) -> str:
    if stack is None:
        assert owner
        return f"The path goes on to {name}, but these files do not tell what {owner.definition.name} holds."
    hint = suggest(name, stack.template.resources) or "Are these the files that were deployed?"
    return f"The path goes on to {name}, but {stack.template.source.file} has no such resource. {hint}"


def _through_output(trail: Trail, text: str) -> Trail:
    """After `Error in NAME`: an output of that resource's child. Those of a group are Heat's invention."""
    assert trail.node
    position = trail.position + len("output")
    end = text.find(":", position)
    beyond = replace(trail, position=len(text) if end < 0 else end)
    if isinstance(trail.node.state.resource_type, GroupType) or (stack := _inside(trail.node, "")) is None:
        return beyond
    if _NEXT_STEP.match(text, beyond.position):
        return beyond
    ended = _output(replace(trail, stack=stack, node=None), text, position, r"(?=:|$)")
    return beyond if ended.output is None else ended


def _output(trail: Trail, text: str, position: int, ends: str) -> Trail:
    for name in sorted(trail.stack.template.outputs, key=len, reverse=True):
        if match := re.compile(re.escape(compact(name)) + ends).match(text, position):
            return replace(trail, output=name, position=match.end(), steps=trail.steps + 1)
    return replace(trail, doubt=f"{trail.stack.template.source.file} does not have the output that is named.")


def _inside(owner: ResourceNode, member: str) -> StackNode | None:
    """A group is taken to have whichever member the reason names, if it could be called that."""
    if isinstance(owner.state.resource_type, ResourceGroup) and not member.isdigit():
        return None
    if owner.child and (not owner.child.state.is_group or member in owner.child.nodes):
        return owner.child
    known = owner.child
    stack = expand_child(owner, owner.state.new_stack(planned=True), members=[member]).node
    owner.child = known
    for node in stack.order if stack else ():
        _prepared(node)
    return stack


def _prepared(node: ResourceNode) -> ResourceNode:
    prepare(node, planned=True).install()
    return node
