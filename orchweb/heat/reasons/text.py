"""Heat's status reasons, which may have been wrapped or cut short."""

import re
from functools import cached_property

_ELLIPSIS = re.compile(r"(?:\[?(?:\.\.\.|…)\]?|\[truncated\]|\(truncated\))[\s|\"']*$")
_FAILED_ACTION = re.compile(r"(CREATE|UPDATE|DELETE|ROLLBACK|SUSPEND|RESUME|CHECK|ADOPT)_?(?i:failed)")
_CUT_IN_PATH = re.compile(r"(resources[.\[][^\s:<]{0,999}?) ?\[?(?:\.\.\.|…)(?!\.)")
"""What follows the dots is not the rest of that path."""


class Reason:
    """A line may have been broken anywhere, so it is matched with all its white space left out."""

    def __init__(self, text: str) -> None:
        self.whole = text
        self.text = text[: cut.end(1)] if (cut := _CUT_IN_PATH.search(text)) else _ELLIPSIS.sub("", text)
        self._offsets = [offset for offset, character in enumerate(self.text) if not character.isspace()]
        self.compact = compact(self.text)

    def after(self, position: int) -> str:
        """The text from a position in `compact`, as it was written."""
        return self.whole[self._offsets[position] :] if position < len(self._offsets) else ""

    def between(self, start: int, end: int) -> str:
        return self.after(start).removesuffix(self.after(end))

    @cached_property
    def status(self) -> str:
        if match := _FAILED_ACTION.search(self.compact):
            return f"{match[1]}_FAILED"
        return "INVALID" if re.search(r"^ERROR: |\w<[^>]+>[.:]|: : ", self.text) else "CREATE_FAILED"


def compact(text: str) -> str:
    return "".join(text.split())


def is_aborted(reason: str) -> bool:
    """Whether Heat stopped the resource because of something else."""
    return bool(re.match(r"[A-Z]+ aborted|.*\b(Operation|Stack [A-Z]+) cancelled$", reason))


def is_timeout(reason: str) -> bool:
    """Whether the time of this very stack ran out, and not that of one inside it."""
    return bool(re.fullmatch(r"(?i)(\w+: )*(resources[.\[][^.:]*: )?(\w+ )?timed out\.?", reason))


def without_path(reason: str) -> str:
    """A resource's reason, without the exception's name and the path."""
    return re.sub(r"^(Resource \w+ failed: )?(\w+: )?(resources[.\[][^:]*: )+", "", reason)
