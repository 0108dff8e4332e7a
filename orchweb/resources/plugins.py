"""Loads the resource types of other packages, and keeps their faults from becoming ours."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from orchweb.cloud.protocol import CloudError
from orchweb.hot import codes
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.schema import Property
from orchweb.hot.values import Value
from orchweb.resources.base import ResourceType, Step
from orchweb.resources.resource import Context, PlanContext, Resource

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint
    from logging import Logger

ENTRY_POINT_GROUP = "orchweb.resource_types"
GONE = "the package that provided it is no longer installed"
_SEE_LOG = "The log has the traceback."
_GUARDED = (
    *("plan", "forces_replacement", "attribute", "attribute_names", "child", "sample", "read_export"),
    *("create", "update", "delete", "check", "suspend", "resume", "snapshot", "adopt", "signal"),
    *("erases", "takes_along", "runs_script", "foresee_failure", "steady_attributes"),
    *("restoration", "checkpoint", "drift", "interruption"),
)


class Unavailable(ResourceType):
    """Stands in for a type whose package is gone or broken. Its resources keep their ids and their data."""

    properties = None
    why: str

    def _problem(self) -> Problem:
        hint = "Install a working package for it. To forget its resources instead, abandon the stack."
        message = "The type {type} is not available: {why}."
        return codes.BROKEN_PLUGIN(message, type=self.name, why=self.why, at=("type",), hint=hint)

    def plan(self, resource: Resource, context: PlanContext) -> Iterable[Problem]:
        return [self._problem()]

    def create(self, resource: Resource, context: Context) -> Step:
        raise ProblemError(self._problem())

    update = delete = check = suspend = resume = snapshot = adopt = create

    def attribute(self, resource: Resource, name: str, selector: Selector) -> Value:
        return selector.select(resource.attributes.get(name, resource.unresolved))


def unavailable(name: str, why: str) -> ResourceType:
    resource_type: type[Unavailable] = type(Unavailable.__name__, (Unavailable,), {"name": name, "why": why})
    return resource_type()


@cache
def installed() -> dict[str, ResourceType]:
    """An entry point has its type's name, so that a type that cannot be loaded still has a name."""
    from importlib.metadata import entry_points  # slow to import, and most templates never need it

    found: dict[str, ResourceType] = {}
    for point in entry_points(group=ENTRY_POINT_GROUP):
        clash = point.name in found and unavailable(point.name, "more than one package provides it")
        found[point.name] = clash or _load(point)
    return found


def _logger() -> "Logger":
    import logging  # slow to import, and only a broken package needs it

    return logging.getLogger(__name__)


def _load(point: "EntryPoint") -> ResourceType:
    package = point.dist.name if point.dist else point.module
    try:
        resource_type = point.load()()
    except Exception as error:
        _logger().error("The package %s could not load %s: %r", package, point.name, error)
        why = f"loading it from the package {package} raised {type(error).__name__}, and the log says more"
        return unavailable(point.name, why)
    if flaw := _flaw(resource_type, point.name):
        return unavailable(point.name, f"{point.value}, in the package {package}, {flaw}")
    assert isinstance(resource_type, ResourceType)
    for name in (name for name in _GUARDED if hasattr(resource_type, name)):
        setattr(resource_type, name, _guarded(getattr(resource_type, name), name, point.name, package))
    return resource_type


def _flaw(resource_type: object, name: str) -> str | None:
    if not isinstance(resource_type, ResourceType):
        return "is not a ResourceType"
    if getattr(resource_type, "name", None) != name:
        return "does not have the name of its entry point"
    for schema in (resource_type.properties or {}, resource_type.update_policy):
        if not isinstance(schema, dict) or not all(isinstance(rule, Property) for rule in schema.values()):
            return "has a schema that is not a map of Property"
    return None


def _guarded(method: Callable[..., Any], name: str, type_name: str, package: str) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        try:
            result = method(*arguments)
            return list(result) if isinstance(result, Iterator) else result
        except (ProblemError, CloudError):
            raise
        except Exception as error:
            _logger().exception("The method %s of %s went wrong.", name, type_name)
            message = "The package {package} went wrong in the method {method} of {type}, with {kind}."
            facts: dict[str, Value] = {"package": package, "method": name, "type": type_name}
            problem = codes.BROKEN_PLUGIN(message, **facts, kind=type(error).__name__, hint=_SEE_LOG)
            raise ProblemError(problem) from error

    return call
