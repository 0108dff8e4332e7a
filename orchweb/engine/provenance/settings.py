"""What lies behind a parameter: the settings for it, in requests, environments and its own declaration."""

from collections.abc import Iterator, Sequence
from functools import reduce

from msgspec.structs import replace

from orchweb.engine.provenance.keys import holds, reach
from orchweb.engine.provenance.steps import Lead
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.environment.binding import REQUEST, Setting
from orchweb.hot.template.parameters import Parameter
from orchweb.hot.values import Value


def contenders(
    parameter: Parameter, settings: Sequence[Setting | None], keys: Path
) -> tuple[list[Lead], list[Lead]]:
    """The settings that made the value and those that lost, given their kinds from the strongest down."""
    default = Setting(parameter.default, parameter.source / "default")
    ranked = [
        setting
        for latest in (*settings, default)
        for setting in _with_earlier(latest)
        if setting.value is not None
    ]
    merged = next(
        (rank for rank, setting in enumerate(ranked, 1) if _written(setting) == setting.value), len(ranked)
    )
    winners = ranked[:merged]
    if keys and merged > 1:
        wanted = reach(ranked[0].value, keys)
        winners = [winner for winner in winners if reach(_written(winner), keys) == wanted][:1] or winners
    leads = [(setting, _lead(setting, keys, is_default=setting is default)) for setting in ranked]
    won = [lead for setting, lead in leads if setting in winners]
    if len(won) > 1:
        won = [replace(lead, note="A merge strategy joins it with the others.") for lead in won]
    return won, [lead for setting, lead in leads if setting not in winners and holds(_written(setting), keys)]


def _with_earlier(setting: Setting | None) -> Iterator[Setting]:
    while setting:
        yield setting
        setting = setting.overrides


def _written(setting: Setting) -> Value:
    """A setting's value before any merge."""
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
