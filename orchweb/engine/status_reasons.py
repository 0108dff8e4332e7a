"""Heat's wording, which clients match on: a second rendering of a diagnostic's code and arguments.

This module has status reasons and events. `refusals` builds on it, for requests that are refused.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from orchweb.engine.state import Action, Fault, ResourceState, Status
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic

STATE_CHANGED = "state changed"
NO_DESCRIPTION = "No description"
NO_OUTPUT_DESCRIPTION = "No description given"
GET_FILE_SUMMARY = "A function for including a file inline."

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
        f"Error in output {error.output} of {_place(error)}: {_both_wordings(error)}" for error in errors
    )


def _place(diagnostic: Diagnostic) -> str:
    """The lines of a file that a client flattened are not those that its author sees."""
    if diagnostic.reconstructed or not diagnostic.line:
        return ", at ".join(filter(None, (diagnostic.file, diagnostic.path)))
    return f"{diagnostic.file}, line {diagnostic.line}"


def output_error_as_heat(errors: Sequence[Diagnostic], depth: int) -> str | None:
    """The one `output_error` that Heat's tests compare whole: a child's output names no parameter.

    `depth` is that of the stack whose output is shown. Flattened files get ours.
    """
    match errors:
        case [Diagnostic(code=codes.UNKNOWN_PARAMETER.name, trace=[parent], reconstructed=False) as error]:
            if depth == 0 and not error.members:
                phrase = not_provided(error.arguments.get("detail"))
                return f"Error in {parent.resource} output {error.output}: {phrase}"
    return None


def _both_wordings(diagnostic: Diagnostic) -> str:
    return " ".join(filter(None, (heat_phrase(diagnostic)[1], diagnostic.message, diagnostic.hint)))


def fault_of(diagnostic: Diagnostic) -> Fault:
    if diagnostic.output:
        return Fault("TemplateOutputError", "", output_error([diagnostic]))
    kind, phrase = heat_phrase(diagnostic)
    if diagnostic.code == codes.RESTRICTED.name:
        return Fault(kind, "", str(phrase))
    return Fault(kind, "", f"{phrase or diagnostic.message} ({_place(diagnostic)})")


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


def not_provided(parameter: Any) -> str:
    return f"The Parameter ({parameter}) was not provided."
