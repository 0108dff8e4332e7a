"""The keys that templates offer in their outputs.

Templates that stand in for each other share an interface, and each fills in only the keys that it needs.
Asking one of them for a key that another offers is a look-up of something optional, and no mistake.
"""

from collections.abc import Iterator

from orchweb.hot.functions import FUNCTIONS
from orchweb.hot.values import Value


def offered_keys(template: Value) -> Iterator[tuple[str, str]]:
    """Each key in the outputs of a parsed file, after the name of the output or key that holds it."""
    match template:
        case {"outputs": dict() as outputs}:
            for name, output in outputs.items():
                if isinstance(output, dict):
                    yield from _keys(name, output.get("value"), template.get("resources"))


def _keys(holder: str, value: Value, resources: Value = None) -> Iterator[tuple[str, str]]:
    match value:
        case {"get_attr": [str() as name, "value"]} if isinstance(resources, dict):
            match resources.get(name):
                case {"properties": {"value": held}}:
                    yield from _keys(holder, held)
        case list():
            for item in value:
                yield from _keys(holder, item, resources)
        case dict():
            for key, item in value.items():
                yield holder, key
                yield from _keys(holder if key in FUNCTIONS else key, item, resources)
