"""What lies behind a parameter: the settings for it, in requests, environments and its own declaration."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

from orchweb.engine.provenance.keys import holds, reach
from orchweb.engine.provenance.steps import Lead
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.environment.merge_strategies import REQUEST
from orchweb.hot.parameters.binding import Setting
from orchweb.hot.parameters.declarations import Parameter
from orchweb.hot.values import Value


def contenders(
    parameter: Parameter, settings: Sequence[Setting | None], keys: Path
) -> tuple[list[Lead], list[Lead]]:
    """Those that made the value and those that lost, given the kinds of setting from the strongest down."""
    default = Setting(parameter.default, parameter.source / "default")
    ranked = [
        one for latest in (*settings, default) for one in _with_earlier(latest) if one.value is not None
    ]
    merged = next((rank for rank, one in enumerate(ranked, 1) if _written(one) == one.value), len(ranked))
    winners = ranked[:merged]
    if keys and merged > 1:
        wanted = reach(ranked[0].value, keys)
        winners = [one for one in winners if reach(_written(one), keys) == wanted][:1] or winners
    leads = [(one, _lead(one, keys, is_default=one is default)) for one in ranked]
    won = [lead for one, lead in leads if one in winners]
    if len(won) > 1:
        won = [replace(lead, note="A merge strategy joins it with the others.") for lead in won]
    return won, [lead for one, lead in leads if one not in winners and holds(_written(one), keys)]


def _with_earlier(setting: Setting | None) -> Iterator[Setting]:
    while setting:
        yield setting
        setting = setting.overrides


def _written(setting: Setting) -> Value:
    """Its value before any merge."""
    if (source := setting.source) is None or setting.overrides is None:
        return setting.value
    return reduce(lambda data, step: data[step], source.path, source.document.data)


def _lead(setting: Setting, keys: Path, *, is_default: bool) -> Lead:
    keys, value = reach(_written(setting), keys)
    source = setting.source
    if source is None or source.file == REQUEST:
        return Lead("setting", "given with the request", value)
    if is_default:
        return Lead("default", "its default", value, source.below(keys))
    return Lead("setting", f"set under {source.path[0]}", value, source.below(keys))
