"""Runs the engine on its in-memory store. Nothing here needs a database."""

from orchweb.cloud.local import LocalCloud
from orchweb.engine.apply.memory import MemoryStore
from orchweb.engine.blueprint.model import Blueprint
from orchweb.hot.values import reveal
from tests.support import blueprint, resource


def probe(depends_on=None, **properties):
    return resource("TestResource", depends_on, **properties)


class InMemory:
    def __init__(self, folder):
        self.store = MemoryStore("stack", LocalCloud(folder, "project"))

    def deploy(self, main, *args, rollback=False, fail=(), **kwargs):
        """Go as far as the stack can without a signal, and return its status."""
        files = main if isinstance(main, Blueprint) else blueprint(main, *args, **kwargs)
        validation = self.store.deploy(files, rollback=rollback, fail=fail)
        assert validation.is_valid, validation.diagnostics
        return self.run()

    def delete(self):
        self.store.delete()
        return self.run()

    def signal(self, address, payload=None):
        self.store.signal(self.resources[address].id, payload)
        return self.run()

    def run(self):
        self._seen = len(self.store.events)
        self.store.run()
        return f"{self.store.root.action}_{self.store.root.status}"

    @property
    def resources(self):
        return {str(state.address): state for state in self.store.root.walk() if not state.is_retired}

    @property
    def ids(self):
        return {address: state.physical_id for address, state in self.resources.items()}

    @property
    def states(self):
        return {address: f"{state.action}_{state.status}" for address, state in self.resources.items()}

    @property
    def outputs(self):
        return {name: reveal(output.value) for name, output in self.store.root.outputs.items()}

    @property
    def happened(self):
        """What the latest run did to resources, in order."""
        events = (event for event in self.store.events[self._seen :] if event.resource)
        return [f"{event.resource.address} {event.action}_{event.status}" for event in events]

    @property
    def history(self):
        return [f"{operation.action}_{operation.status}" for operation in self.store.operations]
