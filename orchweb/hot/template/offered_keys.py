"""The keys that templates offer in their outputs.

Templates that stand in for each other share an interface, and each fills in only the keys that it needs.
Asking one of them for a key that another offers is a look-up of something optional, and no mistake.
"""

from orchweb.hot.functions import FUNCTIONS
from orchweb.hot.values import CONTAINERS, Value


def offered_keys(template: Value) -> set[tuple[str, str]]:
    """Each key in the outputs of a parsed file, after the name of the output or key that holds it."""
    found: set[tuple[str, str]] = set()

    def gather(holder: str, value: Value, resources: Value) -> None:
        if isinstance(value, list):
            for item in value:
                if isinstance(item, CONTAINERS):
                    gather(holder, item, resources)
        elif isinstance(value, dict):
            if resources and "get_attr" in value and (held := _held_by(value["get_attr"], resources)):
                gather(holder, held, None)
                return
            for key, item in value.items():
                found.add((holder, key))
                if isinstance(item, CONTAINERS):
                    gather(holder if key in FUNCTIONS else key, item, resources)

    match template:
        case {"outputs": dict() as outputs}:
            for name, output in outputs.items():
                if isinstance(output, dict):
                    gather(name, output.get("value"), template.get("resources"))
    return found


def _held_by(argument: Value, resources: Value) -> Value:
    """What an `OS::Heat::Value` is given, if this argument of `get_attr` reads one."""
    match argument:
        case [str() as name, "value"] if isinstance(resources, dict):
            match resources.get(name):
                case {"properties": {"value": held}}:
                    return held
    return None
