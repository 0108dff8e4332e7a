"""The values that a node holds: its outputs, properties, attributes and parameters."""

from functools import cached_property

from msgspec import Struct

from orchweb.graph.model import Node
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.values import opened
from orchweb.resources.software import SCRIPT_OUTPUTS
from orchweb.stacks.models import Output, Resource, Stack
from orchweb.stacks.reports import marked_properties
from orchweb.web.display.values import ValueFormatter, ValueLine


class ShownOutput(Struct, frozen=True):
    entry: ValueLine
    description: str
    note: str
    errors: list[Diagnostic]


class NodeValues:
    def __init__(
        self,
        node: Node,
        resource: Resource | None,
        inner_stack: Stack | None,
        formatter: ValueFormatter,
        *,
        has_script: bool,
    ) -> None:
        self._node, self._resource, self._inner_stack = node, resource, inner_stack
        self._formatter, self._has_script = formatter, has_script

    def _prefix(self, section: str) -> str:
        box = self._node.parent if self._node.node_kind == "output" else self._node
        traceable = box and not self._node.retired and section != "metadata"
        return ".".join(filter(None, (box.address, section))) if box and traceable else ""

    @cached_property
    def outputs(self) -> list[ShownOutput]:
        node, prefix = self._node, self._prefix("outputs")
        shown = []
        for output in Output.objects.filter(stack_id=node.stack_id) if node.stack_id else ():
            if node.node_kind != "output" or output.name == node.name:
                entry = self._formatter.entry(output.name, output.value, prefix)
                shown.append(ShownOutput(entry, output.description, output.note, output.diagnostics))
        return shown

    @cached_property
    def sections(self) -> dict[str, list[ValueLine]]:
        """Empty sections are left out."""
        sections = {}
        if resource := self._resource:
            shown_apart = SCRIPT_OUTPUTS if self._has_script else ()
            attributes = resource.attributes.items()
            sections = {
                "properties": marked_properties(resource, self._formatter.secrets),
                "attributes": {name: value for name, value in attributes if name not in shown_apart},
                "metadata": resource.metadata,
            }
        if self._inner_stack and self._node.node_kind == "stack":
            given = self._formatter.secrets.mark_settings(self._inner_stack.parameters).items()
            sections["parameters"] = {name: value for name, value in given if not name.startswith("OS::")}
        formatted = {
            name: self._formatter.entries(opened(values) or {}, self._prefix(name))
            for name, values in sections.items()
        }
        return {name: entries for name, entries in formatted.items() if entries}

    @property
    def has_secrets(self) -> bool:
        entries = [entry for section in self.sections.values() for entry in section]
        return any(entry.is_secret for entry in (*entries, *(output.entry for output in self.outputs)))
