"""The order in which Heat builds resources, across nested stacks and groups."""

from collections.abc import Iterable

from orchweb.hot.address import Address
from orchweb.resources.lints.networks import FLOATING_IP, SERVER, first_of
from orchweb.resources.neutron.dependencies import GATEWAY, INTERFACE, PORT, SUBNET
from orchweb.resources.resource import Resource
from orchweb.resources.survey import Needs, Survey


class BuildOrder:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._siblings: dict[str, dict[Address, Resource]] = {}
        self._waiters: dict[str, dict[Resource, list[Resource]]] = {}
        self._after: dict[Resource, set[Resource]] = {}

    def meeting(self, first: Resource, second: Resource) -> tuple[Resource, Resource]:
        """The two resources of one stack that are, or hold, these. Only they can wait for each other."""
        pairs = list(zip(self._lineage(first), self._lineage(second), strict=False))
        left, right = next((pair for pair in pairs if pair[0].name != pair[1].name), pairs[-1])
        if left.stack_path == right.stack_path:
            return left, right
        if twin := self._stack_of(left).get(right.address):  # One of them is in a branch that is off.
            return left, twin
        return self._stack_of(right).get(left.address, left), right

    def is_after(self, later: Resource, earlier: Resource) -> bool:
        later, earlier = self.meeting(later, earlier)
        if earlier not in self._after:
            self._after[earlier] = self.after([earlier])
        return later in self._after[earlier]

    def after(self, resources: Iterable[Resource]) -> set[Resource]:
        """Whatever waits for one of these in its own stack, directly or not."""
        found: set[Resource] = set()
        pending = list(resources)
        while pending:
            new = [waiter for waiter in self.waiters(pending.pop()) if waiter not in found]
            found.update(new)
            pending += new
        return found

    def waiters(self, resource: Resource) -> list[Resource]:
        """Whatever waits for it directly."""
        if (path := resource.stack_path) not in self._waiters:
            self._waiters[path] = {}
            for sibling in self._stack_of(resource).values():
                needs = self._survey.needs(sibling)
                implied = (other for other in needs.implied if self._heat_implies(sibling, other, needs))
                for needed in dict.fromkeys((*needs.referred, *needs.named, *implied)):
                    self._waiters[path].setdefault(needed, []).append(sibling)
        return self._waiters[path].get(resource, [])

    def _stack_of(self, resource: Resource) -> dict[Address, Resource]:
        if (path := resource.stack_path) not in self._siblings:
            self._siblings[path] = self._survey.siblings(resource)
        return self._siblings[path]

    def _lineage(self, resource: Resource) -> list[Resource]:
        holder = self._survey.holder(resource)
        return [*self._lineage(holder), resource] if holder else [resource]

    def _heat_implies(self, waiter: Resource, needed: Resource, needs: Needs) -> bool:
        """Whether Heat has one of our implicit dependencies.

        It finds a router interface only by way of a port that the resource refers to itself, and never for
        a server. Of a port's `fixed_ips`, it takes only the first for anything but a floating IP.
        """
        kind = waiter.resource_type.name
        if needed.resource_type.name != INTERFACE or kind == GATEWAY:
            return True
        ports = (other for other in (*needs.referred, *needs.named) if other.resource_type.name == PORT)
        return kind != SERVER and any(self._leads_to(port, needed, kind == FLOATING_IP) for port in ports)

    def _leads_to(self, port: Resource, interface: Resource, is_floating_ip: bool) -> bool:
        if not isinstance(fixed_ips := port.properties.get("fixed_ips") or [], list):
            return True
        if not fixed_ips:  # Heat then asks Neutron, which knows nothing yet of a subnet of the same stack.
            referred = self._survey.needs(interface).referred
            return is_floating_ip and all(other.resource_type.name != SUBNET for other in referred)
        is_named = first_of(interface.properties, "subnet", "subnet_id") is not None
        entries = fixed_ips if is_floating_ip else fixed_ips[:1]
        return any((first_of(entry, "subnet", "subnet_id") is not None) == is_named for entry in entries)
