"""Heat's wording, which clients match on: a second rendering of a diagnostic's code and arguments."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from orchweb.engine.state import Action, Fault, ResourceState, Status
from orchweb.hot import codes
from orchweb.hot.diagnostics import Diagnostic

STATE_CHANGED = "state changed"
NO_DESCRIPTION = "No description"
NO_OUTPUT_DESCRIPTION = "No description given"
MOST_QUOTED = 10
"""How many errors a refusal's message holds. Its diagnostics hold them all."""

_Phrase = Callable[[dict[str, Any]], str | None]


def _bad_attribute(arguments: dict[str, Any]) -> str:
    if arguments.get("member"):
        return "Member '{name}' not found in group resource '{resource}'.".format_map(arguments)
    return "The Referenced Attribute ({resource} {name}) is incorrect.".format_map(arguments)


_PHRASES: dict[str, tuple[str, _Phrase]] = {
    codes.DEPLOYMENT_FAILED.name: ("Error", "Deployment to server failed: {reason}".format_map),
    codes.RESOURCE_FAILED.name: (
        "ValueError",
        lambda arguments: f"Test Resource failed {arguments['name']}" if arguments.get("test") else None,
    ),
    codes.RESTRICTED.name: ("ResourceActionRestricted", "{action} is restricted for resource.".format_map),
    codes.UNKNOWN_ATTRIBUTE.name: ("InvalidTemplateAttribute", _bad_attribute),
    codes.UNKNOWN_OUTPUT.name: ("InvalidTemplateAttribute", _bad_attribute),
    codes.UNKNOWN_OBJECT.name: ("EntityNotFound", lambda arguments: None),
    codes.CLOUD_ERROR.name: ("ResourceInError", lambda arguments: None),
    codes.WAIT_FAILED.name: ("WaitConditionFailure", "{reason}".format_map),
    codes.WAIT_TIMED_OUT.name: ("WaitConditionTimeout", "{received} of {count} received".format_map),
    codes.TIMED_OUT.name: ("Timeout", lambda arguments: None),
}


def heat_phrase(diagnostic: Diagnostic) -> tuple[str, str | None]:
    """The name of the exception that Heat would raise, and its words for it where clients know them."""
    kind, phrase = _PHRASES.get(diagnostic.code, ("Error", lambda arguments: None))
    return kind, phrase(diagnostic.arguments)


def output_error(errors: Sequence[Diagnostic]) -> str:
    """Names the innermost file, the output there, and the original error."""
    return " ".join(
        f"Error in output {error.output} of {error.file}, line {error.line}: {_both_wordings(error)}"
        for error in errors
    )


def _both_wordings(diagnostic: Diagnostic) -> str:
    return " ".join(filter(None, (heat_phrase(diagnostic)[1], diagnostic.message, diagnostic.hint)))


def fault_of(diagnostic: Diagnostic) -> Fault:
    if diagnostic.output:
        return Fault("TemplateOutputError", "", output_error([diagnostic]))
    kind, phrase = heat_phrase(diagnostic)
    if diagnostic.code == codes.RESTRICTED.name:
        return Fault(kind, "", str(phrase))
    return Fault(kind, "", f"{phrase or diagnostic.message} ({diagnostic.file}, line {diagnostic.line})")


def fault_in(resource: ResourceState, fault: Fault) -> Fault:
    """The same fault, as seen from the stack that holds `resource`."""
    indexed = resource.stack.is_group and resource.name.isdigit()
    step = f"resources[{resource.name}]" if indexed else f"resources.{resource.name}"
    return replace(fault, path=".".join(filter(None, (step, fault.path))))


def fault_reason(fault: Fault) -> str:
    return ": ".join(filter(None, (fault.kind, fault.path, fault.text)))


def stack_reason(action: Action, status: Status, fault: Fault | None = None) -> str:
    if status is Status.IN_PROGRESS:
        return f"Stack {action} started"
    if status is Status.COMPLETE:
        return f"Stack {action} completed successfully"
    if fault is None:
        return f"Stack {action} cancelled"
    if fault.kind == "Timeout":
        return f"Timed out: {fault.path}: {fault.text}"
    return f"Resource {action} failed: {fault_reason(fault)}" if fault.path else fault_reason(fault)


def aborted(action: Action) -> str:
    return f"{action} aborted"


def hook_reached(action: Action, hook: str) -> str:
    return f"{action} paused until Hook {hook} is cleared"


def hook_cleared(hook: str) -> str:
    return f"Hook {hook} is cleared"


def not_found(entity: str, name: str) -> str:
    return f"The {entity} ({name}) could not be found."


def no_resource(name: str, stack: str) -> str:
    return f"The Resource ({name}) could not be found in Stack {stack}."


def no_output(key: str) -> str:
    return f"Specified output key {key} not found."


def no_events(resource: str) -> str:
    return f"No events found for resource {resource}"


def refusal(diagnostics: Sequence[Diagnostic]) -> tuple[str, str]:
    """Heat's exception and its words for the first error; then each error's place, message and hint."""
    errors = [one for one in diagnostics if one.is_error] or list(diagnostics)
    kind, phrase = _refusal_phrase(errors[0])
    more = f"And {len(errors) - MOST_QUOTED} more." if len(errors) > MOST_QUOTED else None
    return kind, "\n".join(filter(None, (phrase, *map(_located, errors[:MOST_QUOTED]), more)))


def _located(error: Diagnostic) -> str:
    where = f"{error.file}, line {error.line}" if error.line else error.file
    if where and error.path:
        where += f"{' of its YAML form' if error.reconstructed else ''} ({error.path})"
    return " ".join(filter(None, (where and f"{where}:", error.message, error.hint)))


def _refusal_phrase(error: Diagnostic) -> tuple[str, str | None]:
    name = error.arguments.get("name") or error.arguments.get("detail")
    in_resource = (error.path or "").startswith("resources.")
    match error.code:
        case codes.NAME_TAKEN.name if error.path == "stack_name":
            return "StackExists", f"The Stack ({name}) already exists."
        case codes.BAD_NAME.name if error.path == "stack_name":
            return "StackValidationFailed", f"Invalid stack name {name}"
        case codes.SYNTAX.name:
            return "HTTPBadRequest", "Template not in valid format"
        case codes.BAD_VERSION.name:
            return "InvalidTemplateVersion", "The template version is invalid"
        case codes.UNKNOWN_KEY.name if error.path and "." not in error.path:
            return "InvalidTemplateSection", f"The template section is invalid: {error.path}"
        case codes.MISSING_PARAMETER.name:
            return "UserParameterMissing", f"The Parameter ({name}) was not provided."
        case codes.UNKNOWN_PARAMETER.name if in_resource:
            return "StackValidationFailed", (
                f"Property error: : {error.path}: : The Parameter ({name}) was not provided."
            )
        case codes.UNKNOWN_PARAMETER.name:
            return "UnknownUserParameter", f"The Parameter ({name}) was not defined in template."
        case codes.IMMUTABLE.name if error.arguments.get("parameter"):
            return "ImmutableParameterModified", (
                f"The following parameters are immutable and may not be updated: {name}"
            )
        case codes.UNKNOWN_TYPE.name:
            return "StackValidationFailed", not_found("Resource Type", str(name))
        case codes.CYCLE.name:
            return "CircularDependencyException", "Circular Dependency Found"
        case codes.LIMIT_EXCEEDED.name:
            return "RequestLimitExceeded", "Request limit exceeded"
    return "StackValidationFailed", heat_phrase(error)[1]
