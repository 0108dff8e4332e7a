"""Why a stack is still running: what is awaited, since when, and until when."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property

from django.conf import settings
from django.db.models import Q
from msgspec import Struct

from orchweb.engine.state import Status
from orchweb.graph.model import Graph, Node
from orchweb.graph.styles import NodeStyle
from orchweb.hot.values import reveal
from orchweb.stacks import pickup
from orchweb.stacks.models import Operation, Resource, Stack

MAX_WAITS = 20
_OWN_TIMEOUTS = {"OS::Heat::WaitCondition": timedelta(seconds=1), "OS::Heat::Stack": timedelta(minutes=1)}
"""The unit of the property `timeout`, for each type that has one."""
_ENDLESS = 10**7
_SERVERS = ("OS::Nova::Server", "OS::Heat::DeployedServer")


class Limit(Struct, frozen=True, order=True):
    time: datetime
    set_by: str


class Awaited(Struct, frozen=True):
    node: Node
    what: str
    since: datetime
    limit: Limit
    """The nearest timeout."""
    note: str
    """What is known of whether a deployment will be picked up."""
    script_seconds: int | None
    """How long the simulated cloud lets the script run, if it is the one to run it."""
    holds_up: int
    """How many resources cannot start before the wait ends."""

    @property
    def is_hopeless(self) -> bool:
        return pickup.is_hopeless(self.note)


class Waits:
    """The waits at or under a node, longest first. For a node not yet started, those that hold it up."""

    def __init__(self, stack: Stack, graph: Graph, node: Node) -> None:
        self._stack, self._graph = stack, graph
        self.operation: Operation | None = stack.root.run.operation or (
            stack.operation if stack.in_progress else None
        )
        self.shown: list[Awaited] = []
        self.more = 0
        if self.operation:
            ids = self._relevant_to(node)
            resources = stack.all_resources.filter(pk__in=ids[:MAX_WAITS]).order_by("started_at")
            self.shown = [self._awaited(resource, self.operation) for resource in resources]
            self.more = len(ids[MAX_WAITS:])

    @property
    def is_queued(self) -> bool:
        return bool(self.operation and not self.operation.started_at and not self._stack.origin)

    def _relevant_to(self, node: Node) -> list[str]:
        nodes = self._graph.nodes
        boxes = [node]
        if node.style is NodeStyle.PENDING:
            boxes += (nodes[key] for key in node.reach(forward=False) if key in nodes)
        family = {member.id for box in boxes for member in (box, *box.walk())}
        busy = self._stack.all_resources.filter(Q(status=Status.IN_PROGRESS) | ~Q(waiting_for=""))
        busy_ids = map(str, busy.order_by("started_at").values_list("pk", flat=True))
        ids = [key for key in busy_ids if key in family]
        parents = {parent.id for key in ids if (parent := nodes[key].parent)}
        return [key for key in ids if key not in parents]

    def _awaited(self, resource: Resource, operation: Operation) -> Awaited:
        node, since = self._graph.nodes[str(resource.pk)], resource.started_at
        if resource.paused_at and (event := self._stack.all_events.filter(resource_id=resource.pk).last()):
            since = event.time
        deployments = self._stack.deployments.filter(resource_id=resource.pk, status=Status.IN_PROGRESS)
        found = deployments.values_list("note", "awaits_guest", "server_id").first()
        note, is_simulated, server_id = found or ("", False, "")
        what = resource.waiting_for or f"its {resource.action.lower()} to finish"
        if server_id in self._servers:
            what = what.replace(server_id, self._servers[server_id])
        limit = min(self._limits(node, resource, operation))
        script_seconds = settings.SCRIPT_LIMITS.seconds if is_simulated else None
        return Awaited(node, what, since, limit, note, script_seconds, len(node.reach(forward=True)))

    @cached_property
    def _servers(self) -> dict[str, str]:
        """The addresses of the stack's own servers, by their ids."""
        servers = self._stack.all_resources.filter(kind__in=_SERVERS).exclude(physical_id="")
        return dict(servers.values_list("physical_id", "address"))

    def _limits(self, node: Node, resource: Resource, operation: Operation) -> Iterator[Limit]:
        yield Limit(operation.deadline, "the timeout of the operation")
        open_ended = resource.waiting_for and resource.open_ended
        if operation.failed_at and not self._stack.origin and (operation.rollback or open_ended):
            grace = timedelta(seconds=settings.GRACE_SECONDS)
            yield Limit(operation.failed_at + grace, "the grace that follows a failure")
        way = [step.id for step in (*node.ancestors[1:], node)]
        running = self._stack.all_resources.filter(pk__in=way, status=Status.IN_PROGRESS)
        for timed in running.filter(kind__in=_OWN_TIMEOUTS):
            timeout = reveal(timed.properties).get("timeout")
            if isinstance(timeout, int | float) and 0 < timeout < _ENDLESS:
                set_by = "its own timeout" if timed == resource else f"the timeout of {timed.name}"
                yield Limit(timed.started_at + timeout * _OWN_TIMEOUTS[timed.kind], set_by)
