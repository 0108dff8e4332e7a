"""The bundled example stacks: a folder each."""

from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent


@cache
def scripts() -> frozenset[str]:
    """The text of every bundled script. These alone may run where no sandbox works."""
    return frozenset(path.read_bytes().decode() for path in FOLDER.rglob("*.sh"))
