"""The first page: the project's stacks, and the examples."""

from collections.abc import Sequence

from django.core.paginator import Paginator
from django.db.models import Count, F, Q
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe
from msgspec import Struct

from orchweb.accounts.models import Membership
from orchweb.engine.state import Action, Status
from orchweb.examples import EXAMPLES
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.inspections.watches import watches_in
from orchweb.stacks.models import Operation, Resource, Stack
from orchweb.stacks.shared_causes import FAILED, shared_causes
from orchweb.web.access import in_project
from orchweb.web.display.diagnostics import first_drift, first_errors, first_misses
from orchweb.web.pages import page
from orchweb.web.polling import of_project, polled

PAGE_SIZE = 25
SHARED_CAUSES = 4
"""How many are shown, but among the failed stacks, where all are."""
FILTERS = {
    "": ("All", Q()),
    "failed": ("Failed", FAILED),
    "running": ("In progress", Q(status=Status.IN_PROGRESS)),
    "complete": ("Complete", Q(status=Status.COMPLETE) & ~Q(action=Action.ROLLBACK)),
    "drifted": ("Drifted", Q(Resource.objects.drift_in_root())),
    "inspected": ("In Heat", ~Q(origin="")),
}


class StackRow(Struct, frozen=True):
    stack: Stack
    cause: Diagnostic | None
    """Its first error, or else its first drift, or the first warning that a path leads nowhere."""
    progress: tuple[int, int] | None
    """How many resources are done, of how many so far."""


@polled(of_project)
@require_safe
@in_project
def stack_list(request: HttpRequest, actor: Membership) -> HttpResponse:
    stacks = Stack.objects.visible_to(actor).roots().live()
    search, status = request.GET.get("q", "").replace("\0", "").strip()[:255], request.GET.get("status", "")
    status = status if status in FILTERS else ""
    matching = Q(pk__isnull=False)
    for word in search.split()[:10]:
        matching &= Q(name__icontains=word) | Q(description__icontains=word) | Q(origin__icontains=word)
    counts = stacks.aggregate(
        ever=Count("pk"),
        **{f"of_{name}": Count("pk", filter=matching & kept) for name, (_, kept) in FILTERS.items()},
    )
    shared = shared_causes(stacks.filter(matching)) if status in ("", "failed") else []
    if chosen := [cause for cause in shared if cause.likeness.key == request.GET.get("cause")]:
        shared, matching = chosen, Q(pk__in=chosen[0].stacks)
    shown_causes = shared if status else shared[:SHARED_CAUSES]
    found = stacks.filter(matching & FILTERS[status][1]).with_broken_outputs().with_drift()
    found = found.annotate(copy_problem=F("copy__problem"), copy_cloud=F("copy__watch__cloud__name"))
    found = found.annotate(name_in_heat=F("heat_owner__heat_name"))
    ordered = found.select_related("operation").defer("parameters").order_by("-created_at", "-pk")
    shown = Paginator(ordered, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "page": shown,
        "rows": _rows(list(shown)),
        "has_stacks": counts["ever"] > 0,
        "search": search,
        "status": status,
        "filters": [(name, label, counts[f"of_{name}"]) for name, (label, _) in FILTERS.items()],
        "shared_causes": shown_causes,
        "more_causes": len(shared) - len(shown_causes),
        "cause": chosen[0].likeness.key if chosen else "",
        "watches": watches_in(actor.project_id).values(),
        "examples": EXAMPLES.values(),
    }
    return page(request, actor, "web/stacks.html", context)


def _explaining(stack: Stack) -> Operation | None:
    """The operation whose first error stands in the list. Only a check that failed costs a query."""
    if stack.state == "CHECK_FAILED" and (attempt := stack.attempt) and attempt.status == Status.FAILED:
        return attempt
    return stack.operation


def _rows(stacks: Sequence[Stack]) -> list[StackRow]:
    attempts = {stack.pk: _explaining(stack) for stack in stacks}
    latest = {stack_id: attempt.undoes_id or attempt.pk for stack_id, attempt in attempts.items() if attempt}
    causes = first_errors(latest.values())
    misses = first_misses(stack for stack in stacks if not stack.in_progress)
    warnings = misses | first_drift([stack for stack in stacks if getattr(stack, "has_drift", False)])
    busy = [stack for stack in stacks if stack.in_progress and not stack.origin]
    running = Resource.objects.filter(root__in=busy)
    done = Count("pk", filter=Q(acted_in__in=latest.values()) & ~Q(status=Status.IN_PROGRESS))
    counts = running.order_by().values_list("root_id").annotate(done=done, total=Count("pk"))
    progress = {root_id: (finished, total) for root_id, finished, total in counts}
    return [
        StackRow(stack, causes.get(latest.get(stack.pk, 0)) or warnings.get(stack.pk), progress.get(stack.pk))
        for stack in stacks
    ]
