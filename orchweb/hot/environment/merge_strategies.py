"""`parameter_merge_strategies`: how a later environment's value combines with an earlier one's."""

from collections.abc import Callable

from orchweb.hot import codes
from orchweb.hot.conversions import PARAMETER_CONVERSIONS, to_number
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.hot.environment.binding import REQUEST, Setting
from orchweb.hot.template.shapes import Reader
from orchweb.hot.values import Value

STRATEGIES = ("overwrite", "merge", "deep_merge")


class Strategies:
    """A parameter's strategy is settled by the first file that sets it, and later files must agree."""

    def __init__(self, reader: Reader, type_of: Callable[[str], str | None]) -> None:
        self._reader, self._type_of = reader, type_of
        self._settled: dict[str, str] = {}
        self._in_file: dict[str, str] = {}

    def start_file(self, section: dict[str, Value], source: SourceRef) -> None:
        self._in_file = {name: strategy for name, strategy in section.items() if strategy in STRATEGIES}
        for name in section.keys() - self._in_file.keys():
            hint = suggest(section[name], STRATEGIES, "strategies")
            message = "There is no merge strategy {value}, so it is ignored."
            problem = codes.BAD_DEFINITION(message, value=section[name], at=source / name, hint=hint)
            self._reader.report(problem.as_warning())

    def merge(self, name: str, setting: Setting) -> Value:
        assert setting.source
        if setting.source.file == REQUEST:
            return setting.value
        default = self._in_file.get("default", "overwrite")
        settled = self._settled.setdefault(name, self._in_file.get(name, default))
        strategy, earlier = self._in_file.get(name, settled), setting.overrides and setting.overrides.value
        if strategy == settled and (strategy == "overwrite" or earlier is None):
            return setting.value
        if (type_name := self._type_of(name)) is None:
            return setting.value
        try:
            if strategy != settled:
                raise ValueError(f"an earlier environment gave it the strategy {settled}")
            return _merge(type_name, earlier, setting.value, deep=strategy == "deep_merge")
        except ValueError as error:
            message = "The parameter {name} cannot take the strategy {strategy}: {reason}."
            self._reader.refuse(message, name=name, strategy=strategy, reason=str(error), at=setting.source)
            return setting.value


def _merge(type_name: str, old: Value, new: Value, *, deep: bool) -> Value:
    if type_name == "boolean":
        raise ValueError("booleans do not merge")
    try:
        if type_name == "number" and not (isinstance(old, str) and isinstance(new, str)):
            return to_number(old) + to_number(new)
        if type_name in ("string", "number"):
            return "".join([old, new])
        old, new = PARAMETER_CONVERSIONS[type_name](old), PARAMETER_CONVERSIONS[type_name](new)
        return _merge_maps(old, new, deep) if type_name == "json" else old + new
    except (ValueError, TypeError):
        raise ValueError("the two values are not of a kind that merges") from None


def _merge_maps(old: Value, new: Value, deep: bool) -> Value:
    if not old:
        return new
    if not isinstance(old, dict) or not isinstance(new, dict):
        raise TypeError
    merged = dict(old)
    for key, value in new.items():
        if deep and isinstance(value, dict):
            merged[key] = _merge_maps(old.get(key), value, deep)
        elif deep and isinstance(value, str | list) and old.get(key):
            merged[key] = old[key] + value
        elif value is not None:
            merged[key] = value
    return merged
