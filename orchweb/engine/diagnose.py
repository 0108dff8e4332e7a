"""Turns a problem into a diagnostic: the place to edit, the chain of parents, and no secrets."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from msgspec.structs import asdict, replace

from orchweb.engine.state import FileRange, ResourceState, StackState
from orchweb.hot.diagnostics.extras import GuestOutput
from orchweb.hot.diagnostics.related import LONGEST_LINE, Related, line_of
from orchweb.hot.diagnostics.report import Diagnostic, Frame
from orchweb.hot.diagnostics.spelling import invisible_character
from orchweb.hot.problems import Problem
from orchweb.hot.secrets import Secrets
from orchweb.hot.secrets.echoes import without_payloads
from orchweb.hot.values import Value, describe, masked, settled, transform

OUTPUT_TAIL = 32_000
"""How many characters of a script's output a diagnostic holds. The deployment keeps all of it."""
SNIPPET_WIDTH = 1_000
_LONGEST_ARGUMENT = 4_000
_IGNORE_COMMENT = re.compile(r"#\s*orchweb:\s*ignore\[([^\]]*)\]")


def diagnose(
    problem: Problem, stack: StackState, resource: ResourceState | None = None, output: str | None = None
) -> Diagnostic:
    """Secrets are masked by mark here. `without_secrets` does the rest, once they are all known."""
    if problem.cause:
        return replace(problem.cause, severity=problem.severity)
    if resource and resource.source:
        problem = problem.under(resource.source)
    chain = [*stack.owners, *filter(None, [resource])]
    members = [link for link in chain if link.stack.is_group]
    family, member = chain[-1].membership if members else (None, None)
    elsewhere = resource and problem.source and problem.source.file != _location(resource).file
    guest = problem.guest or GuestOutput()
    diagnostic = Diagnostic(
        problem.severity,
        problem.code.name,
        problem.message,
        _hint(problem),
        arguments={name: _plain(item) for name, item in problem.arguments.items()},
        extras=problem.extras,
        related=(*(stack.trace(problem, resource) if stack.trace else ()), *problem.related),
        trace=_trace(chain if elsewhere else stack.owners),
        resource=str(chain[-1].address) if chain else None,
        output=output,
        stack_id=str(stack.id),
        resource_id=str(resource.id) if resource else None,
        family=family,
        members=() if member is None else (member,),
        group_size=len(members[0].stack.members) if len(members) == 1 else None,
        console_log=guest.console_log,
        deploy_stdout=_text(guest.deploy_stdout),
        deploy_stderr=_text(guest.deploy_stderr),
        deploy_status_code=code if isinstance(code := guest.deploy_status_code, int | None) else str(code),
    )
    if source := problem.source:
        return replace(
            diagnostic,
            **asdict(FileRange.of(source)),
            width=source.range.width,
            path=source.dotted or None,
            snippet=line_of(source.document.lines, source.range.line),
            reconstructed=source.document.reconstructed,
        )
    return replace(diagnostic, **asdict(resource.location)) if resource else diagnostic


def located(problem: Problem) -> Diagnostic:
    """For a problem in a file that is part of no stack."""
    return replace(diagnose(problem, StackState(name="", project_id="")), stack_id=None)


def unlocated(problem: Problem, **fields: Any) -> Diagnostic:
    """For a problem with a request or an operation, which lies in no file."""
    arguments = dict(problem.arguments)
    return Diagnostic(
        problem.severity, problem.code.name, problem.message, problem.hint, arguments=arguments, **fields
    )


def _hint(problem: Problem) -> str | None:
    written = describe([problem.arguments.get(key) for key in ("name", "value", "type")], 400)
    return " ".join(filter(None, (invisible_character(written), problem.hint))) or None


def _location(resource: ResourceState) -> FileRange:
    return FileRange.of(resource.source) if resource.source else resource.location


def _trace(chain: list[ResourceState]) -> tuple[Frame, ...]:
    """A group and its member are written in one place, and so make one frame."""
    frames: list[Frame] = []
    for link in chain:
        if link.stack.is_group and frames:
            frames[-1] = replace(frames[-1], registry=link.registry or frames[-1].registry)
        else:
            location = _location(link)
            frames.append(
                Frame(location.file, location.line, link.name, link.registry, link.resource_type.name)
            )
    return tuple(frames)


def _plain(argument: Value) -> Value:
    shown = settled(masked(argument))
    return describe(argument, LONGEST_LINE) if len(str(shown)) > LONGEST_LINE else shown


def _text(output: Value) -> str | None:
    return None if output is None else str(output)


def is_silenced(diagnostic: Diagnostic, ignored: Collection[str]) -> bool:
    """Whether a warning is turned off, for the run or by a comment on its line."""
    comment = _IGNORE_COMMENT.search(diagnostic.snippet or "")
    on_line = re.split(r"[,\s]+", comment[1]) if comment else ()
    return not diagnostic.is_error and (diagnostic.code in ignored or diagnostic.code in on_line)


def _masked_arguments(arguments: Mapping[str, Value], secrets: Secrets) -> dict[str, Value]:
    """The names of arguments are looked up, and so stay. A long value is cut only once it is masked."""
    values = transform(secrets.mask_value(list(arguments.values())), _without_payloads)
    shown = (describe(value, 400) if len(str(value)) > _LONGEST_ARGUMENT else value for value in values)
    return dict(zip(arguments, shown, strict=True))


def _without_payloads(item: Value) -> Value:
    return without_payloads(item) if isinstance(item, str) else item


def without_secrets(diagnostic: Diagnostic, secrets: Secrets) -> Diagnostic:
    def tail(output: str | None) -> str | None:
        return output and secrets.mask(output)[-OUTPUT_TAIL:]

    def snippet(place: Diagnostic | Related) -> str | None:
        if not (place.snippet and place.file and place.line):
            return place.snippet
        return secrets.mask_lines(place.file, [place.snippet], place.line)[0][:SNIPPET_WIDTH]

    extras = diagnostic.extras
    if (fix := extras.correction) and any(secrets.mask(word) != word for word in (fix.written, fix.meant)):
        extras = replace(extras, correction=None)
    return replace(
        diagnostic,
        extras=extras,
        message=secrets.mask_reason(diagnostic.message),
        hint=diagnostic.hint and secrets.mask(diagnostic.hint),
        arguments=_masked_arguments(diagnostic.arguments, secrets),
        snippet=snippet(diagnostic),
        related=tuple(
            replace(place, message=secrets.mask(place.message), snippet=snippet(place))
            for place in diagnostic.related
        ),
        console_log=tail(diagnostic.console_log),
        deploy_stdout=tail(diagnostic.deploy_stdout),
        deploy_stderr=tail(diagnostic.deploy_stderr),
    )
