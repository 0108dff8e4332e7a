"""Changes a stack's objects as someone would who has the cloud's own client, and waits for each change."""

from dataclasses import dataclass

from orchweb.cloud.protocol import CloudAction, ConflictError
from orchweb.resources.catalogue import built_in
from tests.cloud.contract.support import until

_PARENTS = ("pool", "l7policy", "policy", "floating_ip", "zone")
_OF_ALARM = ("name", "type", "description", "enabled", "severity", "repeat_actions", "time_constraints")


@dataclass(frozen=True)
class IdOf:
    """Stands in a change for the id of one of the stack's resources."""

    name: str


class Intruder:
    def __init__(self, cloud, resources, ids):
        self.cloud, self.ids, self._resources = cloud, ids, resources

    def type_of(self, name):
        return built_in()[self._resources[name]["type"]]

    def _where(self, name):
        kind, properties = self.type_of(name).object_kind, self._resources[name]["properties"]
        parents = (properties[key]["get_resource"] for key in _PARENTS if key in properties)
        return kind, {"parent": self.ids[next(parents)]} if "{parent}" in kind.route.path else {}

    def get(self, name):
        kind, within = self._where(name)
        return self.cloud.get(kind, self.ids[name], **within)

    def settled(self, name):
        return until(lambda: not self.type_of(name).is_busy(found := self.get(name)) and found)

    def _once_free(self, name, call):
        def is_taken():
            try:
                return [call()]
            except ConflictError as refusal:
                if not self.type_of(name).is_busy_with(refusal):
                    raise

        [answer] = until(is_taken)
        self.settled(name)
        return answer

    def resolved(self, value):
        if isinstance(value, dict):
            return {key: self.resolved(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.resolved, value))
        return self.ids[value.name] if isinstance(value, IdOf) else value

    def update(self, name, fields):
        (kind, within), fields = self._where(name), self.resolved(fields)
        fields = self._whole_alarm(name, fields) if kind == "alarm" else fields
        self._once_free(name, lambda: self.cloud.update(kind, self.ids[name], fields, **within))

    def _whole_alarm(self, name, fields):
        found = self.get(name)
        rule_key = f"{found['type']}_rule"
        own = {key: found[key] for key in found if key in _OF_ALARM or key.endswith("_actions")}
        rule = found[rule_key] | {key: fields[key] for key in fields if key not in own}
        return own | {rule_key: rule} | {key: fields[key] for key in fields if key in (*own, rule_key)}

    def act(self, name, action, /, **fields):
        kind, fields = self.type_of(name).object_kind, self.resolved(fields)
        return self._once_free(
            name, lambda: self.cloud.act(kind, self.ids[name], CloudAction[action], fields)
        )
