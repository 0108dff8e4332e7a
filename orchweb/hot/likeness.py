"""Tells whether failures in different stacks have one cause, whatever the stacks call their resources."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, Self, TypeVar

from msgspec import Struct

from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic

Failed = TypeVar("Failed")

LONGEST = 300
_LONGEST_COMPARED = 2_000
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_PARTICULARS = re.compile(
    r"""
    \b[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\b     # an id, also within a request's or a file's name
    | (?<![\w.-])[\w.-]+-[a-z0-9]{12}(?![\w-])            # a physical name: the stack's, and a random ending
    | \b\d{4}-\d\d-\d\d(?:[T ][\d:.,]+Z?)?                # a time
    | (?<![\w.-])\d+(?:[.:]\d+)*(?![\w-]|\.\d)            # an amount or an address, but no part of a name
    """,
    re.VERBOSE,
)
_PATH = re.compile(r".*\bresources[.\[]\S+: (?!.*(?:Deployment to server|[Tt]imed out|received))", re.DOTALL)
"""After a rollback, Heat's reason is all there is. Its path does not matter if the rest says why."""
_SILENT_ON_WHY = {codes.TIMED_OUT.name, codes.WAIT_TIMED_OUT.name, codes.DEPLOYMENT_FAILED.name}


class Likeness(Struct, frozen=True):
    """What a failure has in common with others of its cause, in the words of one of them."""

    key: str
    code: str
    message: str
    said: str
    """The last line that a failed script printed."""

    @classmethod
    def of(cls, error: Diagnostic) -> Self:
        printed = (error.deploy_stderr or "").strip() or (error.deploy_stdout or "").strip()
        said = _COLOUR.sub("", printed.rpartition("\n")[2]).strip()
        # That time ran out, or that a script failed in silence, is one cause only at one place.
        is_vague = error.code in _SILENT_ON_WHY and not said
        place = ((error.file or "").rpartition("/")[2], error.path) if is_vague else None
        message = error.message[:_LONGEST_COMPARED]
        message = message[path.end() :] if (path := _PATH.match(message)) else message
        words = (_PARTICULARS.sub("#", text) for text in (message, said[:_LONGEST_COMPARED]))
        traits = ascii((*words, str(error.deploy_status_code), place))
        key = hashlib.sha256(traits.encode()).hexdigest()[:16]
        return cls(key, error.code, error.message[:LONGEST], said[:LONGEST])

    def to_json(self, stacks: Mapping[Any, str]) -> dict[str, Any]:
        """With the stacks that failed so, whose names are given by their ids."""
        named = [{"id": str(stack_id), "stack_name": name} for stack_id, name in stacks.items()]
        return {"code": self.code, "message": self.message, "said": self.said or None, "stacks": named}


def group_alike(failures: Iterable[tuple[Likeness, Failed]]) -> list[tuple[Likeness, list[Failed]]]:
    """The largest group comes first, and each has the words of its first member."""
    firsts: dict[str, Likeness] = {}
    groups: dict[str, list[Failed]] = defaultdict(list)
    for likeness, failed in failures:
        firsts.setdefault(likeness.key, likeness)
        groups[likeness.key].append(failed)
    return sorted(((firsts[key], group) for key, group in groups.items()), key=lambda pair: -len(pair[1]))
