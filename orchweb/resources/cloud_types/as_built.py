"""What the cloud made of an object's properties when it was sent them. That is no drift later on."""

from collections.abc import Collection, Mapping

from orchweb.hot.values import Value, conceal, measure, reveal
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.drift.compare import as_written, is_same
from orchweb.resources.fields import Field, LeftOut
from orchweb.resources.resource import AS_BUILT


def _left_to_the_cloud(step: StepContext) -> list[str]:
    kept = (name for name, field in step.schema.items() if isinstance(field, Field) and _is_kept(field))
    return [name for name in kept if step.resource[name] in (None, "")]


def _is_kept(field: Field) -> bool:
    return field.left_out is LeftOut.KEPT


def recall(step: StepContext) -> dict[str, Value]:
    """A resource that has no note yet has the cloud's choices among its attributes."""
    if AS_BUILT in step.data:
        return dict(reveal(step.data[AS_BUILT]))
    earlier = as_written(step.schema, reveal(step.resource.attributes.get("show")) or {})
    return {name: earlier[name] for name in _left_to_the_cloud(step) if name in earlier}


def choices(step: StepContext) -> dict[str, Value]:
    """The values that the cloud chose, for the properties that are held to those."""
    built = recall(step)
    return {name: built[name] for name in _left_to_the_cloud(step) if name in built}


def note(
    step: StepContext, expected: Mapping[str, Value], shown: Mapping[str, Value], sent: Collection[str] = ()
) -> None:
    """Call this before the attributes are renewed. `sent` are the properties that have just been applied."""
    named = {name for name, field in step.schema.items() if isinstance(field, Field) and field.names}
    chosen = {name: shown.get(name) for name in _left_to_the_cloud(step) if name in shown or name in named}
    built = chosen | {name: value for name, value in recall(step).items() if name not in sent}
    for name in sent:
        if name in expected and name in shown and not is_same(step.schema[name], expected[name], shown[name]):
            built[name] = shown[name]
    step.data[AS_BUILT] = {
        name: conceal(value) if measure(step.resource.properties[name]).secret else value
        for name, value in built.items()
    }
