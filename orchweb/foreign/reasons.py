"""Heat's status reasons as people paste them: out of tables and logs, wrapped, quoted and cut short."""

import re
from functools import cached_property

_ESCAPES = re.compile(r"\x1b\[[0-9;]*m")
_BREAK = re.compile(r"[ \t|]*\n[\s|>]*")
_ROW = re.compile(r"status_reason *\|(.*(?:\n[\s>]*\| +\|.*)*)")
"""A row of the client's table, and the rows that it wraps onto."""
_FAILURE = re.compile(
    r"(?m)^ *(\S+):\n.*type:.*\n.*\n +status: (\w+)\n( +)status_reason: \|?((?:.*)(?:\n\3 .*)*)"
)
"""An entry of `openstack stack failures list`."""
_ENTRY = re.compile(r"\n(?=[\s>|]*\d{4}-\d\d-\d\d[ T]\d\d:)")
_EVENT = re.compile(
    r"\[[^\]\s.]+\.([^\]\s]+)\]:\s+[A-Z]+_FAILED\s+(?:Resource \w+ failed: )?(\w+: (?=resources))?"
)
"""As the client logs it: `[stack.parent.name]: CREATE_FAILED`."""
_ELLIPSIS = re.compile(r"(?:\[?(?:\.\.\.|…)\]?|\[truncated\]|\(truncated\))[\s|\"']*$")


def reasons_in(pasted: str) -> "list[Reason]":
    """Each entry of a log, or the one reason in a table or a sentence."""
    pasted = _ESCAPES.sub("", pasted).replace("\r", "").replace("\\n", "\n").replace('\\"', '"')
    listed = [f"[{address}]: {status} {reason}" for address, status, _, reason in _FAILURE.findall(pasted)]
    parts = listed or _ROW.findall(pasted) or _ENTRY.split(pasted)
    return [Reason(_from_root(_BREAK.sub(" ", part).strip(" \t|>\ufeff"))) for part in parts]


def _from_root(entry: str) -> str:
    """An event's reason starts in its own stack, and its label says how to get there."""
    if not (event := _EVENT.search(entry)):
        return entry
    names, rest = event[1].split("."), entry[event.end() :]
    if re.match(rf"resources[.\[]{re.escape(names[-1])}\b", rest):
        names.pop()
    path = "".join(f"resources.{name}: " for name in names)
    return f"{entry[: event.start()]}{event[0].split()[1]} {event[2] or ''}{path}{rest}"


class Reason:
    """A line may have been broken anywhere, so it is matched with all its white space left out."""

    def __init__(self, text: str) -> None:
        self.whole = text
        self.text = _ELLIPSIS.sub("", text)
        self._offsets = [offset for offset, character in enumerate(self.text) if not character.isspace()]
        self.tight = tight(self.text)

    def after(self, position: int) -> str:
        """The text from a position in `tight`, as it was written."""
        return self.whole[self._offsets[position] :] if position < len(self._offsets) else ""

    @cached_property
    def status(self) -> str:
        if match := re.search(
            r"(CREATE|UPDATE|DELETE|ROLLBACK|SUSPEND|RESUME|CHECK|ADOPT)_?(?i:failed)", self.tight
        ):
            return f"{match[1]}_FAILED"
        return "INVALID" if re.search(r"^ERROR: |\w<[^>]+>[.:]|: : ", self.text) else "CREATE_FAILED"


def tight(text: str) -> str:
    return "".join(text.split())


def is_aborted(reason: str) -> bool:
    """Heat stopped the resource because of something else."""
    return bool(re.match(r"[A-Z]+ aborted|.*\b(Operation|Stack [A-Z]+) cancelled$", reason))


def is_timeout(reason: str) -> bool:
    """It is the time of this very stack that ran out, and not that of one inside it."""
    return bool(re.fullmatch(r"(?i)(\w+: )*(resources[.\[][^.:]*: )?(\w+ )?timed out\.?", reason))


def own_words(reason: str) -> str:
    """A resource's reason, less the exception's name and the path."""
    return re.sub(r"^(Resource \w+ failed: )?(\w+: )?(resources[.\[][^:]*: )+", "", reason)
