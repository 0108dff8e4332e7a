"""Reads a stack's report and sources. Nothing here evaluates a template or calls a cloud."""

from contextlib import suppress

from django.conf import settings
from django.db.models import Q
from msgspec import Struct

from orchweb.database import snapshot
from orchweb.engine.apply.operation import OBSERVING
from orchweb.engine.reports import OF_THE_MOMENT, report_of
from orchweb.engine.state import OutputState
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic, Report, Severity
from orchweb.hot.diagnostics.source import split_lines
from orchweb.hot.loading.loader import load
from orchweb.hot.problems import ProblemError
from orchweb.hot.secrets import Secrets
from orchweb.hot.values import Value, reveal
from orchweb.resources.base import NestingType
from orchweb.resources.catalogue import stored_type
from orchweb.stacks.models import Cause, HeatOwner, Output, Resource, Revision, Run, Stack


def secrets_of(stack: Stack, revision_id: int | None = None) -> Secrets:
    """To mask lines of one revision's files, name it. Otherwise the places of all revisions are masked."""
    return Run.objects.only("known_secrets").get(pk=stack.root_id).secrets_in(revision_id)


def drift_in(root: Stack) -> list[Diagnostic]:
    """Drift is kept with its resource, until a later comparison finds it gone."""
    stored = Resource.objects.drifted().filter(root=root).values_list("drift", flat=True)
    return [Diagnostic.from_json(difference) for differences in stored for difference in differences]


def occurrences(stack: Stack) -> list[Diagnostic]:
    """The errors of the latest operation and of one that it rolled back, and the warnings that stand."""
    root = stack if stack.is_root else stack.root
    if (operation := root.operation) is None or (attempt := root.attempt) is None:
        return []
    recent = Q(operation_id__gte=attempt.undoes_id or attempt.pk, severity=Severity.ERROR)
    if attempt != operation:  # A check adds to them, and takes the place of earlier checks alone.
        recent &= ~Q(operation__action__in=OBSERVING) | Q(operation=operation)
    standing = Q(operation__revision_id=root.revision_id) & ~Q(severity=Severity.ERROR)
    standing &= ~Q(code__in=OF_THE_MOMENT) | Q(operation=operation)
    causes = Cause.objects.filter(recent | standing, root=root).exclude(code=codes.DRIFT.name)
    found = [*(cause.diagnostic for cause in causes), *drift_in(root)]
    for output in Output.objects.filter(root=root, is_cause=True).only("errors"):
        found += (error.as_warning() for error in output.diagnostics)
    if stack.is_root:
        return found
    outside = tuple(f"{address}." for address in root.namesakes_of(stack.address))
    inside = (diagnostic for diagnostic in found if f"{diagnostic.resource}.".startswith(f"{stack.address}."))
    return [diagnostic for diagnostic in inside if not f"{diagnostic.resource}.".startswith(outside)]


def _second_owner(stack: Stack) -> list[Diagnostic]:
    if (owner := HeatOwner.of(stack)) is None:
        return []
    message = f"The resources are owned by {owner} too, and a delete there would destroy them."
    hint = "The stack is protected here until Heat has let go. For that, run `orchweb take-over --release`."
    return [Diagnostic(Severity.WARNING, codes.PROTECTED.name, message, hint)]


@snapshot()
def report(stack: Stack, *, revealed: bool) -> Report:
    """Outputs have their true values if `revealed`. Diagnostics never do."""
    outputs = {
        row.name: OutputState(row.value, errors=row.diagnostics, note=row.note) for row in stack.outputs.all()
    }
    show = reveal if revealed else secrets_of(stack).mask_value
    return report_of(stack.state, [*occurrences(stack), *_second_owner(stack)], outputs, show)


class Source(Struct, frozen=True):
    lines: list[str]
    reconstructed: bool


def source(revision: Revision, file: str, secrets: Secrets) -> Source | None:
    """A file as diagnostics count its lines, with secrets masked."""
    if (text := revision.text_of(file)) is None:
        return None
    return masked_source(file, text, secrets)


def masked_source(file: str, text: str, secrets: Secrets) -> Source:
    lines, reconstructed = split_lines(text.removeprefix("\ufeff")), False
    if text.lstrip().startswith("{"):
        with suppress(ProblemError):
            document, _ = load(file, text, settings.LIMITS)
            lines, reconstructed = document.lines, document.reconstructed
    return Source(secrets.mask_lines(file, lines), reconstructed)


def marked_properties(resource: Resource, secrets: Secrets) -> Value:
    """The properties of a resource that holds a stack are parameters, and some of those may be hidden."""
    nests = isinstance(stored_type(resource.kind), NestingType)
    return secrets.mark_settings(resource.properties) if nests else resource.properties
