"""Runs Graphviz: the system's `dot`, or else the copy inside pygraphviz."""

import subprocess
import sys
from collections.abc import Sequence

SECONDS = 10

# pygraphviz holds the GIL and cannot be interrupted, so it too runs as a child process.
_PYGRAPHVIZ = """
import sys, pygraphviz
for source in sys.stdin.read().split("digraph")[1:]:
    sys.stdout.buffer.write(pygraphviz.AGraph(string="digraph" + source).draw(format="plain", prog="dot"))
"""
COMMANDS = (("dot", "-Tplain"), (sys.executable, "-P", "-c", _PYGRAPHVIZ))


class NoGraphvizError(Exception):
    """No Graphviz gave a layout: none loads, or it ran out of time. The text is for the user."""


def run(sources: Sequence[str]) -> list[str]:
    """Lay out several graphs in one process, and return each in Graphviz's `plain` format."""
    for command in COMMANDS:
        try:
            done = subprocess.run(
                command, input="".join(sources), capture_output=True, text=True, timeout=SECONDS, check=True
            )
        except subprocess.TimeoutExpired:
            raise NoGraphvizError(f"Graphviz could not lay out this much in {SECONDS} seconds.") from None
        except (OSError, subprocess.CalledProcessError):
            continue
        if len(layouts := done.stdout.split("stop\n")[:-1]) == len(sources):
            return layouts
    raise NoGraphvizError(
        "Graphviz does not load on the server. Install the package graphviz there, "
        "with apt install graphviz, dnf install graphviz or brew install graphviz."
    )
