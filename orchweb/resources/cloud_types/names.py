"""Turns what a cloud says into problems that a template's author can act on."""

from orchweb.cloud.protocol import AmbiguousNameError, Cloud, CloudError, UnknownNameError
from orchweb.hot import codes
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.hot.problems import Problem
from orchweb.hot.values import Secret, Value
from orchweb.resources.catalogue import object_kinds
from orchweb.resources.cloud_types.refusals import hint_for


def look_up(cloud: Cloud, constraint: str, name: str) -> Problem | None:
    """Check a custom constraint that needs a cloud. A constraint that no kind of object declares passes."""
    declaring = (kind for kind in object_kinds() if constraint in kind.constraints)
    try:
        if name and (object_kind := next(declaring, None)):
            cloud.resolve(object_kind, name)
    except (UnknownNameError, AmbiguousNameError) as error:
        return problem_of(error, name)
    return None


def problem_of(error: CloudError, value: Value = None) -> Problem:
    """`value` is the name that was being looked up, if one was."""
    if isinstance(error, UnknownNameError):
        plural = f"{error.kind}s".replace("policys", "policies")
        hint = None if isinstance(value, Secret) else suggest(error.name, error.known, plural)
        message = "The cloud has no {kind} {value}."
        return codes.UNKNOWN_OBJECT(message, kind=str(error.kind), value=value or error.name, hint=hint)
    message, hint = "The cloud refused: {reason}", hint_for(str(error))
    return codes.CLOUD_ERROR(message, reason=error.in_full, request_id=error.request_id, hint=hint)


def for_lack_of_rights(error: CloudError) -> Problem:
    message = "This needs an administrator's credentials, and the cloud refused the stack's: {reason}"
    hint = "Deploy it with an administrator's cloud account, or have the cloud's operator make the object."
    return codes.CLOUD_ERROR(message, reason=error.in_full, request_id=error.request_id, hint=hint)
