"""Everything about the selected node. A template asks only for what its tab shows."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q

from orchweb.graph.model import Graph, Node
from orchweb.hot.diagnostics import Diagnostic
from orchweb.hot.values import opened
from orchweb.resources.software import SCRIPT_OUTPUTS
from orchweb.stacks import reports
from orchweb.stacks.models import Event, Output, Resource, Revision, SoftwareDeployment, Stack
from orchweb.web.causes import Causes, Explanation
from orchweb.web.excerpts import Excerpt, Sources
from orchweb.web.values import Entry, Speller

MOST_EVENTS = 200
_DEFINITION_LINES = 30


@dataclass(frozen=True)
class Script:
    deployment: SoftwareDeployment
    answered: bool
    exit_code: str
    stdout: str
    stderr: str


@dataclass(frozen=True)
class ShownOutput:
    entry: Entry
    description: str
    note: str
    errors: list[Diagnostic]


class Inspector:
    def __init__(self, stack: Stack, graph: Graph, node: Node, *, revealed: bool) -> None:
        self.node, self.is_root, self.revealed = node, node is graph.root, revealed
        self._stack, self._graph = stack, graph
        self._secrets = reports.secrets_of(stack)
        self._speller = Speller(self._secrets, revealed)

    @cached_property
    def resource(self) -> Resource | None:
        if self.is_root or self.node.kind == "output":
            return None
        return self._stack.all_resources.filter(pk=self.node.id).first()

    @cached_property
    def inner_stack(self) -> Stack | None:
        return self._stack.family.filter(pk=self.node.stack_id).first() if self.node.stack_id else None

    @cached_property
    def physical_id(self) -> str:
        """A RandomString's may be its value."""
        return self._secrets.mask(self.resource.physical_id) if self.resource else ""

    # Why it is as it is

    @cached_property
    def _causes(self) -> tuple[list[Explanation], int]:
        return Causes(self._stack, self._graph, self._secrets).explain(self.node)

    @property
    def explanations(self) -> list[Explanation]:
        return self._causes[0]

    @property
    def unexplained(self) -> int:
        return self._causes[1]

    @property
    def has_error(self) -> bool:
        return any(one.diagnostic.is_error for one in self.explanations)

    @property
    def reason(self) -> str:
        """Heat's words, for a failure that has no diagnostic, such as a cancel."""
        subject = self._stack if self.is_root else self.resource
        return subject.reason if subject and subject.status == "FAILED" and not self.has_error else ""

    @cached_property
    def waits(self) -> list[tuple[Resource, str]]:
        """What is waiting at or under the node, each with the simulated cloud's note about it."""
        family = {self.node.id, *(node.id for node in self.node.walk())}
        waiting = (
            self._stack.all_resources.exclude(waiting_for="").defer(*Resource.VALUES).order_by("address")
        )
        found = [resource for resource in waiting if str(resource.pk) in family][:20]
        deployments = self._stack.deployments.filter(resource_id__in=[resource.pk for resource in found])
        notes = dict(deployments.values_list("resource_id", "note"))
        return [(resource, notes.get(resource.pk, "")) for resource in found]

    @cached_property
    def needs(self) -> list[tuple[Node, str, int]]:
        links = self.node.parent.links if self.node.parent else []
        mine = [link for link in links if link.target == self.node.id and link.source in self._graph.nodes]
        return [(self._graph.nodes[link.source], link.how, link.line) for link in mine]

    @cached_property
    def script(self) -> Script | None:
        deployment = self.resource and self._stack.deployments.filter(resource_id=self.resource.pk).first()
        if not deployment:
            return None
        values = deployment.output_values or {}
        stdout, stderr, code = (self._speller.script_output(values.get(name)) for name in SCRIPT_OUTPUTS)
        return Script(deployment, bool(values), code, stdout, stderr)

    @property
    def stderr_is_shown(self) -> bool:
        """In full, by a cause."""
        stderr = self.script and self.script.stderr
        return any(one.diagnostic.deploy_stderr == stderr for one in self.explanations)

    # Values

    @cached_property
    def outputs(self) -> list[ShownOutput]:
        found = Output.objects.filter(stack_id=self.node.stack_id) if self.node.stack_id else ()
        return [
            ShownOutput(self._speller.entry(one.name, one.value), one.description, one.note, one.diagnostics)
            for one in found
            if self.node.kind != "output" or one.name == self.node.name
        ]

    @cached_property
    def values(self) -> dict[str, list[Entry]]:
        """By heading. Empty sections are left out."""
        sections = {}
        if resource := self.resource:
            shown_apart = SCRIPT_OUTPUTS if self.script else ()
            attributes = {
                name: value for name, value in resource.attributes.items() if name not in shown_apart
            }
            sections = {
                "Properties": resource.properties,
                "Attributes": attributes,
                "Metadata": resource.metadata,
            }
        if self.inner_stack and self.node.kind == "stack":
            parameters = self.inner_stack.parameters.items()
            sections["Parameters"] = {
                name: value for name, value in parameters if not name.startswith("OS::")
            }
        spelled = {title: self._speller.entries(opened(values) or {}) for title, values in sections.items()}
        return {title: entries for title, entries in spelled.items() if entries}

    @property
    def has_secrets(self) -> bool:
        entries = [entry for section in self.values.values() for entry in section]
        return any(entry.is_secret for entry in (*entries, *(output.entry for output in self.outputs)))

    # History and source

    @cached_property
    def events(self) -> list[Event]:
        """The newest first. A box has those of everything in it."""
        events = self._stack.all_events.order_by("-pk")
        if self.node.kind == "output":
            return []
        if not self.is_root:
            inside = [node.stack_id for node in (self.node, *self.node.walk()) if node.stack_id]
            events = events.filter(Q(resource_id=self.node.id) | Q(stack_id__in=inside))
        # A nested stack's own events repeat those of the resource that holds it.
        return list(events.filter(Q(resource_id__isnull=False) | Q(stack=self._stack))[:MOST_EVENTS])

    @property
    def has_older_events(self) -> bool:
        return len(self.events) == MOST_EVENTS

    @cached_property
    def _revision(self) -> Revision | None:
        return (self.resource and self.resource.stack.revision) or self._stack.revision

    @cached_property
    def _sources(self) -> Sources | None:
        return Sources(self._revision, self._secrets) if self._revision else None

    @cached_property
    def definition(self) -> Excerpt | None:
        """A retired resource is no longer in the text."""
        if not (self.resource and self._sources) or self.node.retired:
            return None
        last = min(self.resource.end_line, self.node.line + _DEFINITION_LINES)
        return self._sources.around(self.node.file, self.node.line, last)

    @property
    def files(self) -> list[str]:
        revision = self._revision
        return sorted(revision.files.keys() - set(revision.operator_environments)) if revision else []

    def source(self, file: str | None, line: int | None) -> Excerpt | None:
        """By default, where the node is defined."""
        if file not in self.files:
            file, line = self.node.file, None if self.is_root or self.node.retired else self.node.line
        return self._sources.whole(file, line) if self._sources else None
