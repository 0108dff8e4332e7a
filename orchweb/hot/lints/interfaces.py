"""The keys that templates offer in their outputs.

Templates that stand in for each other share an interface, and each fills in only the keys that it needs.
Asking one of them for a key that another offers is a look-up of something optional, and no mistake.
"""

from orchweb.hot.functions import FUNCTIONS
from orchweb.hot.values import Value


def offered_keys(template: Value) -> set[tuple[str, str]]:
    """Each key in the outputs of a parsed file, after the name of the output or key that holds it."""
    found: set[tuple[str, str]] = set()

    def gather(holder: str, value: Value, resources: Value) -> None:
        match value:
            case {"get_attr": [str() as name, "value"]} if isinstance(resources, dict):
                match resources.get(name):
                    case {"properties": {"value": held}}:
                        gather(holder, held, None)
            case list():
                for item in value:
                    gather(holder, item, resources)
            case dict():
                for key, item in value.items():
                    found.add((holder, key))
                    if isinstance(item, dict | list):
                        gather(holder if key in FUNCTIONS else key, item, resources)

    match template:
        case {"outputs": dict() as outputs}:
            for name, output in outputs.items():
                if isinstance(output, dict):
                    gather(name, output.get("value"), template.get("resources"))
    return found
