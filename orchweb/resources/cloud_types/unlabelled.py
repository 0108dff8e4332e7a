"""Types whose object has no place for a label, such as a QoS rule."""

from threading import Event
from typing import Any

from orchweb.cloud.protocol import CloudError, CloudObject, Fields, PassingError
from orchweb.hot import codes
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import Value
from orchweb.resources.base import Step, Wait
from orchweb.resources.cloud_types.exclusive import ExclusiveType
from orchweb.resources.cloud_types.step import StepContext

_ASKED_FOR = "asked_for"
"""In `data`: the fields of a create that may have been sent, and whose object has no stored id."""


class UnlabelledType(ExclusiveType):
    """The cloud takes no two such objects that are alike.

    So the type makes sure that there is none, and stores its request before it sends it. An object that
    matches a stored request is then the resource's own, unless the cloud has refused that request.
    """

    def candidates(self, step: StepContext, request: Fields) -> list[CloudObject]:
        """A list that has the object, if there is one."""
        return step.cloud.objects(self.object_kind, **self.within(step))

    def begin(self, step: StepContext) -> Step:
        if step.id or _ASKED_FOR in step.data:
            return super().begin(step)
        if found := self._matching(step, request := self.request(step)):
            message = "The cloud already has just such a {kind}, with the id {id}."
            hint = "Delete that one, or leave this resource out."
            raise ProblemError(
                codes.CLOUD_ERROR(message, kind=str(self.object_kind), id=found["id"], hint=hint)
            )
        step.data[_ASKED_FOR] = request
        _unsent(step).set()
        return Wait("its intent to be stored", 0)

    def make(self, step: StepContext) -> CloudObject:
        _unsent(step).clear()
        try:
            return super().make(step)
        except CloudError as error:
            if not isinstance(error, PassingError):
                del step.data[_ASKED_FOR]
            raise

    def find(self, step: StepContext) -> CloudObject | None:
        may_exist = _ASKED_FOR in step.data and not _unsent(step).is_set()
        return self._matching(step, step.data[_ASKED_FOR]) if may_exist else None

    def changes(self, step: StepContext) -> dict[str, Any]:
        found = self.read(step)
        return {key: value for key, value in super().changes(step).items() if found.get(key) != value}

    def describe(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        step.data.pop(_ASKED_FOR, None)
        return super().describe(step, found)

    def _matching(self, step: StepContext, request: Fields) -> CloudObject | None:
        for found in self.candidates(step, request):
            if all(found.get(key, value) == value for key, value in request.items()):
                return found
        return None


def _unsent(step: StepContext) -> Event:
    """Set while this very task knows that the stored request has not gone out."""
    return step.context.memo.answer((_ASKED_FOR, step.resource.token), Event)
