"""Status reasons and events in Heat's wording, which clients match on."""

from collections.abc import Sequence

from msgspec.structs import replace

from orchweb.engine.state import Action, Fault, ResourceState, Status
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic

STATE_CHANGED = "state changed"

_EXCEPTIONS = {
    codes.RESOURCE_FAILED.name: "ValueError",
    codes.RESTRICTED.name: "ResourceActionRestricted",
    codes.UNKNOWN_ATTRIBUTE.name: "InvalidTemplateAttribute",
    codes.UNKNOWN_OUTPUT.name: "InvalidTemplateAttribute",
    codes.UNKNOWN_OBJECT.name: "EntityNotFound",
    codes.CLOUD_ERROR.name: "ResourceInError",
    codes.WAIT_FAILED.name: "WaitConditionFailure",
    codes.WAIT_TIMED_OUT.name: "WaitConditionTimeout",
    codes.TIMED_OUT.name: "Timeout",
}
_PHRASES = {
    codes.DEPLOYMENT_FAILED.name: "Deployment to server failed: {reason}",
    codes.RESTRICTED.name: "{action} is restricted for resource.",
    codes.UNKNOWN_ATTRIBUTE.name: "The Referenced Attribute ({resource} {name}) is incorrect.",
    codes.UNKNOWN_OUTPUT.name: "The Referenced Attribute ({resource} {name}) is incorrect.",
    codes.WAIT_FAILED.name: "{reason}",
    codes.WAIT_TIMED_OUT.name: "{received} of {count} received",
}


def heat_phrase(diagnostic: Diagnostic) -> str:
    """Heat's words for a problem, or none if clients know none."""
    phrase = _PHRASES.get(diagnostic.code, "")
    if diagnostic.extras.member:
        phrase = "Member '{name}' not found in group resource '{resource}'."
    elif diagnostic.extras.test:
        phrase = "Test Resource failed {name}"
    return phrase.format_map(diagnostic.arguments)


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


def _both_wordings(diagnostic: Diagnostic) -> str:
    return " ".join(filter(None, (heat_phrase(diagnostic), diagnostic.message, diagnostic.hint)))


def fault_of(diagnostic: Diagnostic) -> Fault:
    if diagnostic.output:
        return Fault("TemplateOutputError", "", output_error([diagnostic]))
    error_type, phrase = _EXCEPTIONS.get(diagnostic.code, "Error"), heat_phrase(diagnostic)
    if diagnostic.code == codes.RESTRICTED.name:
        return Fault(error_type, "", phrase)
    return Fault(error_type, "", f"{phrase or diagnostic.message} ({_place(diagnostic)})")


def fault_in(resource: ResourceState, fault: Fault) -> Fault:
    """The same fault, as seen from the stack that holds `resource`."""
    indexed = resource.stack.is_group and resource.name.isdigit()
    step = f"resources[{resource.name}]" if indexed else f"resources.{resource.name}"
    return replace(fault, path=".".join(filter(None, (step, fault.path))))


def fault_reason(fault: Fault) -> str:
    return ": ".join(filter(None, (fault.error_type, fault.path, fault.text)))


def stack_reason(action: Action, status: Status, fault: Fault | None = None) -> str:
    if status is Status.IN_PROGRESS:
        return f"Stack {action} started"
    if status is Status.COMPLETE:
        return f"Stack {action} completed successfully"
    if fault is None:
        return f"Stack {action} cancelled"
    if fault.error_type == "Timeout":
        return f"Timed out: {fault.path}: {fault.text}"
    return f"Resource {action} failed: {fault_reason(fault)}" if fault.path else fault_reason(fault)


def aborted(action: Action) -> str:
    return f"{action} aborted"


def hook_reached(action: Action, hook: str) -> str:
    return f"{action} paused until Hook {hook} is cleared"


def hook_cleared(hook: str) -> str:
    return f"Hook {hook} is cleared"
