"""Heat's wording for a request that is refused: the name of its exception, and its message."""

from collections.abc import Sequence
from typing import Any

from orchweb.engine.status_reasons import heat_phrase
from orchweb.heat.wording import not_found, not_provided
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.resources.catalogue import stored_type
from orchweb.resources.nesting.groups import GroupType

MAX_QUOTED = 10
"""How many errors a refusal's message holds. Its diagnostics hold them all."""


def refusal(diagnostics: Sequence[Diagnostic]) -> tuple[str, str]:
    """Heat's exception and its words for the first error; then each error's place, message and hint."""
    errors = [error for error in diagnostics if error.is_error] or list(diagnostics)
    error_type, phrase = _refusal_phrase(errors[0])
    more = f"And {len(errors) - MAX_QUOTED} more." if len(errors) > MAX_QUOTED else None
    return error_type, "\n".join(filter(None, (phrase, *map(_located, errors[:MAX_QUOTED]), more)))


def _located(error: Diagnostic) -> str:
    where = f"{error.file}, line {error.line}" if error.line else error.file
    if where and error.path:
        where += f"{' of its YAML form' if error.reconstructed else ''} ({error.path})"
    return " ".join(filter(None, (where and f"{where}:", error.message, error.hint)))


def _refusal_phrase(error: Diagnostic) -> tuple[str, str | None]:
    arguments, path = error.arguments, error.path or ""
    name = arguments.get("name") or arguments.get("detail")
    match error.code:
        case codes.NAME_TAKEN.name if path == "stack_name":
            return "StackExists", f"The Stack ({name}) already exists."
        case codes.BAD_VERSION.name:
            return "InvalidTemplateVersion", "The template version is invalid"
        case codes.UNKNOWN_KEY.name if path and "." not in path:
            return "InvalidTemplateSection", f"The template section is invalid: {path}"
        case codes.MISSING_PARAMETER.name:
            return "UserParameterMissing", not_provided(name)
        case codes.UNKNOWN_PARAMETER.name if not path.startswith(("resources.", "outputs.", "conditions.")):
            return "UnknownUserParameter", f"The Parameter ({name}) was not defined in template."
        case codes.IMMUTABLE.name if error.extras.parameter:
            phrase = f"The following parameters are immutable and may not be updated: {name}"
            return "ImmutableParameterModified", phrase
        case codes.CYCLE.name:
            return "CircularDependencyException", "Circular Dependency Found"
        case codes.LIMIT_EXCEEDED.name:
            return "RequestLimitExceeded", "Request limit exceeded"
    return "StackValidationFailed", _validation_phrase(error, name)


def _validation_phrase(error: Diagnostic, name: Any) -> str | None:
    arguments, path = error.arguments, error.path or ""
    match error.code:
        case codes.BAD_NAME.name if path == "stack_name":
            return f"Invalid stack name {name}"
        case codes.UNKNOWN_PARAMETER.name if ".properties." in path:
            return f"Property error: : {path.removesuffix('.get_param')}: : {not_provided(name)}"
        case codes.UNKNOWN_TYPE.name:
            return not_found("Resource Type", name)
        case codes.WRONG_TYPE.name if error.resource and error.extras.not_integer:
            return f"{_nesting(error)}: : Value '{arguments['value']}' is not an integer"
        case codes.FACADE_MISMATCH.name if error.extras.lacks:
            lacking = "Attribute" if arguments["section"] == "outputs" else "Required property"
            return f"{lacking} {name} for facade {arguments['type']} missing in provider"
    return heat_phrase(error)


def _nesting(error: Diagnostic) -> str:
    """The way to a resource, with what each parent expands into: `resources.a<a.yaml>.resources.b`."""
    rest, steps = error.resource or "", []
    for frame, file in zip(
        error.trace, [*(inner.file for inner in error.trace[1:]), error.file], strict=False
    ):
        name, rest = frame.resource, rest.removeprefix(frame.resource).removeprefix(".")
        if isinstance(stored_type(frame.kind), GroupType):
            steps.append(f"{name}<nested_stack>")
            name, _, rest = rest.partition(".")
        steps.append(f"{name}<{file}>" if rest else name)
    return ".".join(f"resources.{step}" for step in (*steps, rest) if step)
