"""Learns the values that hidden parameters would get if every resource were built."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from itertools import takewhile

from orchweb.hot.bundle import Bundle
from orchweb.hot.diagnostics.source import Document
from orchweb.hot.environment.reader import Environment
from orchweb.hot.secrets.documents import is_hidden
from orchweb.hot.secrets.redactor import Secrets
from orchweb.hot.secrets.sketches import Allowance, ResourceSketch, StackSketch
from orchweb.hot.secrets.terms import Term
from orchweb.hot.values import Value, reveal


class UnbuiltWalk:
    """`hidden` are the names that any template hides. They count where a resource's template is not known."""

    def __init__(
        self, bundle: Bundle, environment: Environment, hidden: Collection[str], secrets: Secrets
    ) -> None:
        self._bundle, self._environment, self._hidden, self._secrets = bundle, environment, hidden, secrets
        self._entered: set[str] = set()
        self._allowance = Allowance.of(bundle.limits)

    def run(
        self, root: Document | None, parameters: Mapping[str, Value], templates: Iterable[Document]
    ) -> None:
        """A template that the root does not lead to is walked with its defaults."""
        settings = {name: setting.value for name, setting in self._environment.parameters.items()}
        settings |= {name: value for name, value in parameters.items() if value is not None}
        if root:
            self._start(root, {name: Term(reveal(value)) for name, value in settings.items()})
        for document in templates:
            if document.name not in self._entered:
                self._start(document, {})

    def _start(self, document: Document, given: Mapping[str, Term]) -> None:
        self._stack(StackSketch(self._bundle, self._allowance, document, self._environment, given))

    def _stack(self, stack: StackSketch) -> None:
        self._entered.add(stack.document.name)
        for name, term in stack.given.items():
            if is_hidden(stack.declared.get(name)) and self._allowance.take():
                self._learn(term)
                self._secrets.add(stack.parameters[name])
        with suppress(RecursionError):
            self._resources(stack.resources.values())

    def _resources(self, resources: Iterable[ResourceSketch]) -> None:
        for resource in takewhile(lambda _: self._allowance.take(), resources):
            for given in resource.given():
                if stack := resource.stack(given):
                    self._stack(stack)
                    continue
                for name, term in given.items():
                    if name in self._hidden and self._allowance.take():
                        self._learn(term)
            self._resources(resource.members())

    def _learn(self, term: Term) -> None:
        self._secrets.add([branch.value() for branch in term.branches()])
