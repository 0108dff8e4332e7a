from base64 import b64encode
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from orchweb.cloud.protocol import (
    CloudAction,
    CloudError,
    CloudObject,
    ConflictError,
    NotFoundError,
    ObjectKind,
)
from orchweb.hot import codes
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import Value, is_known, reveal
from orchweb.resources.base import Step
from orchweb.resources.cloud_types.fields import as_texts, non_empty
from orchweb.resources.cloud_types.objects import ObjectType
from orchweb.resources.cloud_types.work import StepContext, values_of
from orchweb.resources.neutron import dependencies
from orchweb.resources.nova import block_devices, handover, images, interfaces, server_schema
from orchweb.resources.nova.user_data import collector, user_data
from orchweb.resources.resource import RESTORED, SAVED, Claim, Context, Resource, shortened
from orchweb.resources.siblings import ImplicitDependencies, Sibling, entries

MAX_NAME_LENGTH = 53
_CHANGING = ("BUILD", "REBUILD", "RESIZE", "REVERT_RESIZE", "REBOOT", "HARD_REBOOT", "PASSWORD", "MIGRATING")
_SOFT_DELETED = "SOFT_DELETED"
_BOOTED_WITH = "booted_with"
"""In `data`: the user data that the server has, once a change to that has been ignored."""
_NO_REBUILD = codes.UNSUPPORTED_FEATURE(
    "A server that boots from a volume cannot be rebuilt with new user_data.",
    at=("properties", "user_data_update_policy"),
)
_POLICIES = {name: f"{name}_update_policy" for name in ("flavor", "image", "user_data")}


class Server(ObjectType):
    """A virtual machine. The deletion policy Snapshot saves an image of it."""

    name = "OS::Nova::Server"
    kind = ObjectKind.SERVER
    properties = server_schema.PROPERTIES
    attributes = server_schema.ATTRIBUTES
    changing_attributes = ("addresses", "networks", "show")
    follows = {"addresses": ("networks",), "first_address": ("networks",)}
    snapshots_on_delete = holds_data = True
    restores = (SAVED,)
    kept_data = (interfaces.OWN_PORTS,)
    clues = {
        "availability zone": "availability_zone",
        "Multiple possible networks": "networks",
        **dict.fromkeys(("No valid host", "flavor's", "for cores", "for ram"), "flavor"),
    }

    def implicit_dependencies(self, me: Sibling) -> ImplicitDependencies:
        for entry in entries(me.get("networks")) if me.others(dependencies.SUBNET) else ():
            yield from dependencies.subnets_of(me, entry.get("network") or entry.get("uuid"))
        for entry in entries(me.get("networks")) if me.others(dependencies.INTERFACE) else ():
            if entry.get("floating_ip"):
                yield from dependencies.interfaces_for(me, entry.get("port") or entry["floating_ip"])

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        yield from block_devices.mistakes(values)
        yield from interfaces.mistakes(values)

    def forces_replacement(self, name: str, new: Mapping[str, Value], old: Resource) -> bool:
        if name == "user_data" and _has_booted_with(old, new):
            return False
        if name in _POLICIES:
            without_image = name == "image" and not (reveal(new["image"]) and old["image"])
            return without_image or reveal(new[_POLICIES[name]]) == "REPLACE"
        return super().forces_replacement(name, new, old)

    def guest_transport(self, resource: Resource) -> str | None:
        return "software_config_transport" if resource["user_data_format"] == "SOFTWARE_CONFIG" else None

    def erases(self, resource: Resource, changed: Collection[str]) -> bool:
        pending = {*changed, *resource.data.get("pending", ())}
        is_rebuilt = "user_data" in pending and _is_rebuilt_for_data(resource)
        return is_rebuilt or "image" in pending or bool(images.to_restore(resource))

    def foresee_failure(self, resource: Resource) -> Problem | None:
        values = values_of(resource)
        if resource.previous is not None:
            has_new_data = is_known(values["user_data"]) and values["user_data"] != reveal(
                resource.previous["user_data"]
            )
            return (
                _NO_REBUILD
                if has_new_data and not values["image"] and _is_rebuilt_for_data(resource)
                else None
            )
        boot = block_devices.boot_volume(values)
        if boot and any(
            old.served and block_devices.boot_volume(values_of(old)) == boot
            for old in resource.predecessors
            if old.resource_type is self
        ):
            message = "The new server cannot boot from the volume while the one that it replaces still does."
            return codes.CLOUD_ERROR(
                message, hint="Take the server out in one update, and put it back in the next."
            )
        return None

    def restoration(self, old: Resource, saved: Mapping[str, Value]) -> Literal["keep", "update"]:
        return "keep" if SAVED in saved and not saved[SAVED]["id"] else "update"

    def claims(self, resource: Resource) -> Iterable[Claim]:
        return handover.claims(resource)

    def reclaimed(self, work: StepContext) -> Iterable[str]:
        return ["networks"]

    def attribute(self, resource: Resource, name: str, selector: Selector) -> Value:
        return resource.unresolved if name == "console_urls" else super().attribute(resource, name, selector)

    # Creating

    def build(self, work: StepContext) -> Step:
        return (None if work.id else handover.make_way(work)) or super().build(work)

    def request(self, work: StepContext) -> dict[str, Any]:
        name = work["name"] or shortened(work.resource.physical_name, MAX_NAME_LENGTH)
        return super().request(work) | {"name": name, "metadata": as_texts(work["metadata"])}

    def make(self, work: StepContext) -> CloudObject:
        files = as_texts(work["personality"])
        at_boot = {
            "user_data": _encoded(user_data(work.resource, work.context)),
            "networks": interfaces.at_boot(work),
            "security_groups": [{"name": group} for group in work["security_groups"] if group],
            "block_device_mapping_v2": block_devices.mapping(work.values),
            "personality": [{"path": path, "contents": _encoded(text)} for path, text in files.items()],
        }
        request = self.request(work) | non_empty(at_boot | {"imageRef": images.to_restore(work.resource)})
        return work.cloud.create(self.kind, request, work.resource.token)

    def complete(self, work: StepContext, found: CloudObject) -> bool:
        if image := images.to_restore(work.resource):
            work.data[images.RUNS] = image
        work.data.pop(RESTORED, None)
        return interfaces.connect(work)

    def take_over(self, work: StepContext) -> Step:
        interfaces.remember(work)
        return super().take_over(work)

    # Reading

    def get(self, work: StepContext) -> CloudObject | None:
        if (found := super().get(work)) and found["status"] == _SOFT_DELETED:
            work.note("soft-deleted")
            return None
        # An administrator is shown the user data, and its base64 would hide secrets from masking.
        return found and {key: value for key, value in found.items() if not key.endswith(":user_data")}

    def is_busy(self, found: CloudObject) -> bool:
        """Nova's answer to a create has no status."""
        return found.get("status", "BUILD") in _CHANGING or bool(found.get("OS-EXT-STS:task_state"))

    def is_busy_with(self, error: CloudError) -> bool:
        return isinstance(error, ConflictError) and "task_state" in str(error)

    def fault(self, found: CloudObject) -> str | None:
        reason: str = (found.get("fault") or {}).get("message") or "The cloud gave no reason."
        return reason if found["status"] == "ERROR" else None

    def is_going(self, found: CloudObject) -> bool:
        return found.get("OS-EXT-STS:task_state") in ("deleting", "soft-deleting")

    def is_ruined(self, work: StepContext, found: CloudObject) -> bool:
        """A resize or a delete that ends in ERROR leaves the disk as it was."""
        resource = work.resource
        return super().is_ruined(work, found) and (resource.failed_check or not resource.served)

    def require_sound(self, work: StepContext, found: CloudObject) -> None:
        try:
            super().require_sound(work, found)
        except ProblemError as error:
            hint = (
                "It is kept for its disk. Mend it on the cloud, or mark it as unhealthy to have it replaced."
            )
            raise ProblemError(
                replace(error.problems[0], hint=hint if work.resource.served else None)
            ) from None

    def drift(self, work: StepContext, found: CloudObject) -> dict[str, Value]:
        drift = super().drift(work, found)
        if found["status"] != "ACTIVE" and not work.data.get("suspended"):
            drift["status"] = found["status"]
        if work["flavor"] and not self._has_flavor(work, found):
            drift["flavor"] = found["flavor"]["original_name"]
        if work["image"] and found["image"] and not images.is_as_wanted(work, found):
            drift["image"] = found["image"]["id"]
        return drift

    def describe(self, work: StepContext, found: CloudObject) -> dict[str, Value]:
        ports = work.cloud.objects(ObjectKind.PORT, device_id=found["id"]) if found["addresses"] else []
        by_mac = {port["mac_address"]: port for port in ports}
        addresses: dict[str, list[dict[str, Value]]] = {}
        for name, items in found["addresses"].items():
            for item in items:
                port = by_mac.get(item.get("OS-EXT-IPS-MAC:mac_addr"), {})
                for key in dict.fromkeys((name, port.get("network_id", name))):
                    addresses.setdefault(key, []).append(item | {"port": port.get("id")})
        networks = {name: [item["addr"] for item in items] for name, items in addresses.items()}
        return super().describe(work, found) | {
            "addresses": addresses,
            "networks": networks,
            "first_address": next((texts[0] for texts in networks.values()), ""),
            "instance_name": found.get("OS-EXT-SRV-ATTR:instance_name"),
            "os_collect_config": collector(work.resource, work.context),
        }

    # Changing

    def alter(self, work: StepContext) -> Step:
        if images.to_restore(work.resource) and not work.recall("rebuilt"):
            work.data["pending"] = list(dict.fromkeys([*work.pending, "image"]))
        return super().alter(work)

    def change(self, work: StepContext, found: CloudObject) -> Step:
        if "flavor" in work.pending and (wait := self._resize(work, found)):
            return wait
        work.applied("flavor")
        new_data = "user_data" in work.pending and _is_rebuilt_for_data(work.resource)
        if (
            "user_data" in work.pending
            and work["user_data_update_policy"] == "IGNORE"
            and work.resource.previous
        ):
            work.data.setdefault(_BOOTED_WITH, work.resource.previous["user_data"])
        if new_data or (
            "image" in work.pending
            and (images.to_restore(work.resource) or not images.is_as_wanted(work, found))
        ):
            self._rebuild(work, found, new_data)
            return work.wait("the server to be rebuilt")
        if "admin_pass" in work.pending and work["admin_pass"]:
            work.cloud.act(self.kind, work.id, CloudAction.CHANGE_PASSWORD, {"adminPass": work["admin_pass"]})
        work.applied("image", "admin_pass")
        if "networks" in work.pending and (wait := handover.make_way(work) or interfaces.rewire(work)):
            return wait
        return super().change(work, found)

    def _has_flavor(self, work: StepContext, found: CloudObject) -> bool:
        flavor = work.cloud.get(ObjectKind.FLAVOR, work["flavor"])
        return flavor is None or bool(flavor["name"] == found["flavor"]["original_name"])

    def _resize(self, work: StepContext, found: CloudObject) -> Step:
        self.require_sound(work, found)
        if found["status"] == "VERIFY_RESIZE":
            if not work.recall("confirmed"):
                work.cloud.act(self.kind, work.id, CloudAction.CONFIRM_RESIZE)
                work.note("confirmed")
        elif self._has_flavor(work, found):
            return None
        elif work.recall("resized"):
            message = "The cloud gave up resizing the server. Most often no host has room for the flavor."
            raise ProblemError(codes.CLOUD_ERROR(message, at=("properties", "flavor")))
        else:
            work.cloud.act(self.kind, work.id, CloudAction.RESIZE, {"flavorRef": work["flavor"]})
            work.note("resized")
            work.note("confirmed", False)
        return work.wait("the server to be resized")

    def _rebuild(self, work: StepContext, found: CloudObject, new_data: bool) -> None:
        if not (image := images.to_restore(work.resource) or work["image"]):
            raise ProblemError(_NO_REBUILD)
        options = {
            "preserve_ephemeral": work["image_update_policy"] == "REBUILD_PRESERVE_EPHEMERAL",
            "adminPass": work["admin_pass"],
        }
        request = {"imageRef": image} | non_empty(options)
        if new_data:
            request["user_data"] = _encoded(user_data(work.resource, work.context)) or None
        work.cloud.act(self.kind, work.id, CloudAction.REBUILD, request)
        work.applied("image", "user_data", "admin_pass")
        work.data.pop(images.RUNS, None)
        if new_data:
            work.data.pop(_BOOTED_WITH, None)
        work.note("rebuilt")

    def suspend(self, resource: Resource, context: Context) -> Step:
        return self.attempt(partial(self._switch, CloudAction.SUSPEND, "SUSPENDED"), resource, context)

    def resume(self, resource: Resource, context: Context) -> Step:
        return self.attempt(partial(self._switch, CloudAction.RESUME, "ACTIVE"), resource, context)

    def snapshot(self, resource: Resource, context: Context) -> Step:
        return self.attempt(images.save, resource, context)

    def _switch(self, action: CloudAction, status: str, work: StepContext) -> Step:
        found = self.read(work)
        if not self.is_busy(found) and found["status"] != status:
            self.require_sound(work, found)
            if work.recall(action):
                message = "The cloud did not {verb} the server, which is {status}."
                raise ProblemError(codes.CLOUD_ERROR(message, verb=str(action), status=found["status"]))
            work.cloud.act(self.kind, work.id, action)
            work.note(action)
            found = self.read(work)
        if found["status"] != status:
            return work.wait(f"the server to be {status}")
        work.data["suspended"] = action is CloudAction.SUSPEND
        self.record(work, found)
        return None

    # Deleting

    def before_removal(self, work: StepContext, found: CloudObject) -> Step:
        if work.resource.deletion_policy == "Snapshot" and (work.resource.served or not self.fault(found)):
            image = images.image_named(work, work.resource.physical_name, ("deletion_policy",))
            if wait := images.wait_for(work, image):
                return wait
        given = [
            device["uuid"]
            for device in block_devices.mapping(work.values)
            if device["source_type"] == "volume"
        ]
        for link in found["os-extended-volumes:volumes_attached"]:
            if (
                link["delete_on_termination"]
                and link["id"] in given
                and work.context.holders.is_kept(link["id"])
            ):
                work.cloud.act(self.kind, work.id, CloudAction.KEEP_VOLUME, {"volumeId": link["id"]})
        interfaces.disconnect(work)
        return None

    def remove(self, work: StepContext) -> Step:
        """Where Nova only soft-deletes, the server would keep its ports, and so its subnet, for days."""
        work.note("soft-deleted", False)
        if wait := super().remove(work):
            return wait
        if work.recall("soft-deleted"):
            if not work.recall("forced"):
                with suppress(NotFoundError):
                    work.cloud.act(self.kind, work.id, CloudAction.FORCE_DELETE)
                work.note("forced")
            return work.wait("the server to be deleted for good")
        interfaces.clear_up(work)
        return None


def _has_booted_with(server: Resource, properties: Mapping[str, Value]) -> bool:
    return _BOOTED_WITH in server.data and reveal(server.data[_BOOTED_WITH]) == reveal(
        properties["user_data"]
    )


def _is_rebuilt_for_data(server: Resource) -> bool:
    return server["user_data_update_policy"] == "REBUILD" and not _has_booted_with(server, server.properties)


def _encoded(text: str) -> str:
    return b64encode(text.encode(errors="replace")).decode()
