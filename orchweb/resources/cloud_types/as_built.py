"""What the cloud made of an object's properties when it was sent them. That is no drift later on.

In each function, `expected` is what the type expects of the template's own values.
"""

from collections.abc import Collection, Mapping

from orchweb.hot.values import Value, conceal, measure, reveal
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.drift.compare import as_written, is_same
from orchweb.resources.fields import Field, LeftOut
from orchweb.resources.resource import AS_BUILT

Values = Mapping[str, Value]


def _left_to_the_cloud(step: StepContext, expected: Values) -> list[str]:
    return [name for name, field in step.schema.items() if _is_kept(field) and name not in expected]


def _is_kept(field: object) -> bool:
    return isinstance(field, Field) and field.left_out is LeftOut.KEPT


def recall(step: StepContext, expected: Values) -> dict[str, Value]:
    """A resource that has no note yet has the cloud's choices among its attributes."""
    if AS_BUILT in step.data:
        return dict(reveal(step.data[AS_BUILT]))
    earlier = as_written(step.schema, reveal(step.resource.attributes.get("show")) or {})
    return {name: earlier[name] for name in _left_to_the_cloud(step, expected) if name in earlier}


def choices(step: StepContext, expected: Values) -> dict[str, Value]:
    """The values that the cloud chose, for the properties that are held to those."""
    built = recall(step, expected)
    return {name: built[name] for name in _left_to_the_cloud(step, expected) if name in built}


def note(
    step: StepContext,
    expected: Values,
    shown: Values,
    sent: Collection[str] = (),
    drifted: Collection[str] | None = None,
) -> None:
    """Call this before the attributes are renewed. `sent` are the properties that have just been applied.

    After an update, `drifted` are those that differed before it. What is left of that stays drift, and
    whatever else the cloud now chooses otherwise has followed from the update.
    """
    named = {name for name, field in step.schema.items() if isinstance(field, Field) and field.names}
    left = _left_to_the_cloud(step, expected)
    renewed = {*sent, *(() if drifted is None else set(left).difference(drifted))}
    built = {name: shown.get(name) for name in left if name in shown or name in named}
    built |= {name: value for name, value in recall(step, expected).items() if name not in renewed}
    for name in set(sent).difference(drifted or ()):
        if name in expected and name in shown and not is_same(step.schema[name], expected[name], shown[name]):
            built[name] = shown[name]
    step.data[AS_BUILT] = {
        name: conceal(value) if measure(step.resource.properties.get(name)).secret else value
        for name, value in built.items()
    }
