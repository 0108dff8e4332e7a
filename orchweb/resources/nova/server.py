from base64 import b64encode
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Literal

from msgspec.structs import replace

from orchweb.cloud.facts import Demand, Finder
from orchweb.cloud.protocol import CloudAction, CloudError, CloudObject, NotFoundError
from orchweb.hot import codes
from orchweb.hot.diagnostics.extras import GuestOutput
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import Value, is_known, reveal
from orchweb.resources import cloud_init, neutron, nova
from orchweb.resources.base import Step
from orchweb.resources.cloud_types import builds, versions
from orchweb.resources.cloud_types.objects import ObjectType
from orchweb.resources.cloud_types.step import StepContext, values_of
from orchweb.resources.drift import STATUS, Drift, DriftKind
from orchweb.resources.families import Family
from orchweb.resources.fields import as_texts, non_empty
from orchweb.resources.holdings import Asset, Holding, Need
from orchweb.resources.neutron import dependencies
from orchweb.resources.nova import (
    addresses,
    block_devices,
    boot_drift,
    console,
    handover,
    images,
    interface_drift,
    interfaces,
    server_checks,
    server_schema,
)
from orchweb.resources.nova.flavor import is_copy_of, use_of
from orchweb.resources.nova.user_data import collector, foreseen_excess, user_data
from orchweb.resources.resource import (
    RESTORED,
    SAVED,
    Claim,
    Context,
    PlanContext,
    Resource,
    shortened,
)
from orchweb.resources.siblings import ImplicitDependencies, Sibling, entries
from orchweb.resources.swift import polling

MAX_NAME_LENGTH = 53
_CHANGING = ("BUILD", "REBUILD", "RESIZE", "REVERT_RESIZE", "REBOOT", "HARD_REBOOT", "PASSWORD", "MIGRATING")
_SOFT_DELETED = "SOFT_DELETED"
_WAKING = {"SHUTOFF": CloudAction.START, "PAUSED": CloudAction.UNPAUSE, "SUSPENDED": CloudAction.RESUME}
"""What a repair does to a server with one of these statuses."""
_BOOTED_WITH = "booted_with"
"""In `data`: the user data that the server has, once a change to that has been ignored."""
_NO_REBUILD = codes.UNSUPPORTED_FEATURE(
    "A server that boots from a volume cannot be rebuilt with new user_data.",
    at=("properties", "user_data_update_policy"),
)
_KEPT = "It is kept for its disk. Mend it on the cloud, or mark it as unhealthy to have it replaced."
_CONSOLES = "console_urls"
_POLICIES = {name: f"{name}_update_policy" for name in ("flavor", "image", "user_data")}


class Server(ObjectType):
    """A virtual machine. The deletion policy Snapshot saves an image of it."""

    name = "OS::Nova::Server"
    family = Family.SERVER
    headlines = ("{flavor} · {first_address}", "{flavor}")
    object_kind = nova.SERVER
    quota = nova.SERVERS
    properties = server_schema.PROPERTIES
    attributes = server_schema.ATTRIBUTES
    changing_attributes = ("addresses", "networks", "show")
    fetched_attributes = (_CONSOLES,)
    follows = {"addresses": ("networks",), "first_address": ("networks",)}
    snapshots_on_delete = holds_data = True
    restores = (SAVED,)
    hands_over = (Asset.ADDRESS, Asset.PORT)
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
        for entry in entries(me.get("networks")) if me.others(dependencies.TRUNK) else ():
            yield from dependencies.trunks_on(me, entry.get("port"))

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        return server_checks.in_values(values)

    def plan(self, resource: Resource, context: PlanContext) -> Iterator[Problem]:
        yield from super().plan(resource, context)
        yield from server_checks.in_own_metadata(resource)
        if resource.previous is None:
            yield from block_devices.blank_boot_volume(values_of(resource), context.find)
        if resource.previous is None or _is_given_new_data(resource):
            yield from foreseen_excess(resource, context.find)

    def features(self, resource: Resource) -> Iterator[versions.Feature]:
        yield from server_checks.features(values_of(resource))
        if _is_given_new_data(resource):
            yield server_checks.NEW_USER_DATA

    def further_demand(self, values: Mapping[str, Any], find: Finder) -> Demand:
        flavor = find(nova.FLAVOR, values["flavor"])
        sizes = {nova.CORES: flavor.get("vcpus"), nova.MEMORY: flavor.get("ram")}
        return {**sizes, neutron.PORTS: interfaces.ports_made(values), **block_devices.demand(values)}

    def forces_replacement(self, name: str, new: Mapping[str, Value], old: Resource) -> bool:
        if name == "user_data" and _has_booted_with(old, new):
            return False
        if name in _POLICIES:
            without_image = name == "image" and not (reveal(new["image"]) and old["image"])
            return without_image or reveal(new[_POLICIES[name]]) == "REPLACE"
        return super().forces_replacement(name, new, old)

    def guest_transport(self, resource: Resource) -> str | None:
        return "software_config_transport" if resource["user_data_format"] == "SOFTWARE_CONFIG" else None

    def uses_swift(self, resource: Resource) -> bool:
        return polling.is_chosen(resource)

    def erases(self, resource: Resource, changed: Collection[str]) -> bool:
        pending = {*changed, *resource.data.get("pending", ())}
        is_rebuilt = "user_data" in pending and _is_rebuilt_for_data(resource)
        has_new_image = "image" in pending and bool(block_devices.own_image(values_of(resource)))
        return is_rebuilt or has_new_image or bool(images.to_restore(resource))

    def foresee_failure(self, resource: Resource) -> Problem | None:
        has_image = block_devices.own_image(values_of(resource))
        return _NO_REBUILD if _is_given_new_data(resource) and not has_image else None

    def restoration(self, old: Resource, saved: Mapping[str, Value]) -> Literal["keep", "update"]:
        return "keep" if SAVED in saved and not saved[SAVED]["id"] else "update"

    def claims(self, resource: Resource) -> Iterable[Claim]:
        is_suspended = resource.data.get("suspended")
        return [
            *handover.claims(resource),
            use_of(resource["flavor"]),
            *([nova.suspension(resource.physical_id)] if is_suspended else ()),
        ]

    def holdings(self, resource: Resource) -> Iterable[Holding]:
        return handover.holdings(resource)

    def needs(self, resource: Resource) -> Iterable[Need]:
        return handover.needs(resource)

    def reclaimed(self, step: StepContext) -> Iterable[str]:
        return ["networks", "flavor"]

    def attribute(self, resource: Resource, name: str, selector: Selector) -> Value:
        if name in ("addresses", "networks") and isinstance(
            by_network := resource.attributes.get(name), dict
        ):
            return selector.select(addresses.as_assumed(resource, by_network, selector.steps))
        return super().attribute(resource, name, selector)

    # With POLL_TEMP_URL

    def create(self, resource: Resource, context: Context) -> Step:
        return polling.around(super().create, resource, context)

    def update(self, resource: Resource, context: Context) -> Step:
        return polling.around(super().update, resource, context)

    def delete(self, resource: Resource, context: Context) -> Step:
        polling.close(resource, context)
        return super().delete(resource, context)

    def read_export(self, resource: Resource, exported: Mapping[str, Value]) -> None:
        super().read_export(resource, exported)
        resource.data |= polling.exported_data(resource, exported)

    def adopt(self, resource: Resource, context: Context) -> Step:
        polling.sign(resource, context)
        return super().adopt(resource, context)

    # Creating

    def handle_create(self, step: StepContext) -> Step:
        if step.id and builds.is_under_way(step, nova.SERVER):
            return self.wait_until_ready(step)
        return (None if step.id else handover.make_way(step)) or super().handle_create(step)

    def request(self, step: StepContext) -> dict[str, Any]:
        name = step["name"] or shortened(step.resource.physical_name, MAX_NAME_LENGTH)
        return super().request(step) | {"name": name, "metadata": as_texts(step["metadata"])}

    def make(self, step: StepContext) -> CloudObject:
        files, image_id = as_texts(step["personality"]), images.to_boot(step)
        at_boot = {
            "user_data": _encoded(user_data(step.resource, step.context)),
            "networks": interfaces.at_boot(step),
            "security_groups": [{"name": group} for group in step["security_groups"] if group],
            "block_device_mapping_v2": block_devices.at_boot(step.values, image_id),
            "personality": [{"path": path, "contents": _encoded(text)} for path, text in files.items()],
        }
        request = self.request(step) | non_empty(at_boot | {"imageRef": image_id})
        return step.cloud.create(self.object_kind, request, step.resource.token)

    def complete(self, step: StepContext, found: CloudObject) -> bool:
        if image := images.to_restore(step.resource):
            step.data[images.RUNS] = image
        step.data.pop(RESTORED, None)
        boot_drift.note_user_data(step)
        has_floating = interfaces.connect(step)
        if not step.resource.served:
            addresses.note_birth(step, has_floating)
        return has_floating

    def handle_adopt(self, step: StepContext) -> Step:
        interfaces.remember(step)
        interfaces.recognise_own(step)
        step.data[addresses.BOUND_AT_BIRTH] = []
        super().handle_adopt(step)
        boot_drift.note_user_data(step)
        if boot_drift.has_earlier_edition(step, found := reveal(step.resource.attributes["show"])):
            step.data[images.RUNS] = found["image"]["id"]
        return None

    # Reading

    def get(self, step: StepContext) -> CloudObject | None:
        if (found := super().get(step)) and found["status"] == _SOFT_DELETED:
            step.note("soft-deleted")
            return None
        return found and boot_drift.without_user_data(step, found)

    def is_busy(self, found: CloudObject) -> bool:
        """Nova's answer to a create has no status."""
        return found.get("status", "BUILD") in _CHANGING or bool(found.get("OS-EXT-STS:task_state"))

    def is_busy_with(self, error: CloudError) -> bool:
        return nova.is_busy_with(error)

    def fault(self, found: CloudObject) -> str | None:
        reason: str = (found.get("fault") or {}).get("message") or "The cloud gave no reason."
        return reason if found["status"] == "ERROR" else None

    def is_going(self, found: CloudObject) -> bool:
        return found.get("OS-EXT-STS:task_state") in ("deleting", "soft-deleting")

    def is_ruined(self, step: StepContext, found: CloudObject) -> bool:
        """A resize or a delete that ends in ERROR leaves the disk as it was."""
        resource = step.resource
        return super().is_ruined(step, found) and (resource.failed_check or not resource.served)

    def require_sound(self, step: StepContext, found: CloudObject) -> None:
        try:
            super().require_sound(step, found)
        except ProblemError as error:
            hints = error.problems[0].hint, _KEPT if step.resource.served else None
            raise ProblemError(
                replace(error.problems[0], hint=" ".join(filter(None, hints)) or None)
            ) from None

    def handle_check(self, step: StepContext) -> Step:
        """Failed user data is only a warning: a group would replace a failed member, and with it its disk."""
        super().handle_check(step)
        boot_drift.note_user_data(step)
        if step.resource.attributes.get(_CONSOLES):
            step.resource.attributes[_CONSOLES] = console.urls(step.cloud, step.data.get("id", step.id))
        if step["user_data"] and (
            failure := cloud_init.failure_in(console.read_or_empty(step.cloud, step.id))
        ):
            problem = codes.USER_DATA_FAILED(
                "cloud-init failed on the server's user data: {boot_failure}",
                boot_failure=failure.reason,
                at=("properties", "user_data"),
                hint=failure.hint,
                guest=GuestOutput(console_log=failure.excerpt),
            )
            step.resource.warnings.append(problem)
        return None

    def expected(self, step: StepContext) -> dict[str, Value]:
        """A cloud may give a config drive to every server."""
        expected = super().expected(step) | {"metadata": as_texts(step["metadata"] or {})}
        return {name: value for name, value in expected.items() if value or name != "config_drive"}

    def has_part(self, data: Mapping[str, Any], attributes: Mapping[str, Any], other: CloudObject) -> bool:
        shown = attributes.get("show") or {}
        going = [link["id"] for link in shown.get(nova.VOLUMES, ()) if link.get("delete_on_termination")]
        is_plugged_in = "device_id" in other and other["device_id"] == shown.get("id")
        return other["id"] in going or (is_plugged_in and interfaces.is_made_for(data, other))

    def compare(self, step: StepContext, found: CloudObject) -> Iterator[Drift]:
        """Nova shows only a few fields of a server whose cell is down."""
        yield from super().compare(step, found)
        if found["status"] != "ACTIVE" and not (step.data.get("suspended") or self.is_busy(found)):
            yield Drift((STATUS,), "ACTIVE", found["status"], in_place=found["status"] in _WAKING)
        read_flavor = partial(step.cloud.get, nova.FLAVOR, step["flavor"])
        flavor = step["flavor"] and step.context.memo.answer(("flavor in full", step["flavor"]), read_flavor)
        if flavor and "original_name" in found.get("flavor", ()) and not is_copy_of(found["flavor"], flavor):
            yield Drift(("flavor",), flavor["name"], found["flavor"]["original_name"])
        yield from boot_drift.find(step, found)
        attached = [link["id"] for link in found.get(nova.VOLUMES, ())]
        for at, volume_id in block_devices.given_volumes(step.values):
            if nova.VOLUMES in found and volume_id not in attached:
                yield Drift(at[:-1], {"volume_id": volume_id}, kind=DriftKind.MISSING)
        yield from interface_drift.find(step)

    def observe(self, resource: Resource, context: Context, names: Collection[str]) -> None:
        if set(names) != {_CONSOLES} or _CONSOLES not in resource.attributes:
            super().observe(resource, context, names)

    def fetch(self, step: StepContext, found: CloudObject, name: str) -> Value:
        """Only a check renews the consoles' URLs, or whatever reads one would change with each deploy."""
        known = step.resource.attributes
        return known[name] if name in known else console.urls(step.cloud, found["id"])

    def describe(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        return super().describe(step, found) | {
            **addresses.attributes(step, found),
            "instance_name": found.get("OS-EXT-SRV-ATTR:instance_name"),
            "os_collect_config": collector(step.resource, step.context),
        }

    # Changing

    def handle_update(self, step: StepContext) -> Step:
        if images.to_restore(step.resource) and not step.recall("rebuilt"):
            step.data["pending"] = list(dict.fromkeys([*step.pending, "image"]))
        return super().handle_update(step)

    def change(self, step: StepContext, found: CloudObject) -> Step:
        if STATUS in step.pending and found["status"] in _WAKING:
            if wait := self._switch(_WAKING[found["status"]], "ACTIVE", step):
                return wait
            found = self.read(step)
        step.applied(STATUS)
        if "flavor" in step.pending and (wait := self._resize(step, found)):
            return wait
        step.applied("flavor")
        new_data = "user_data" in step.pending and _is_rebuilt_for_data(step.resource)
        is_ignored = "user_data" in step.pending and step["user_data_update_policy"] == "IGNORE"
        if is_ignored and step.resource.previous:
            step.data.setdefault(_BOOTED_WITH, step.resource.previous["user_data"])
        restored = images.to_restore(step.resource)
        if new_data or ("image" in step.pending and (restored or not images.is_as_wanted(step, found))):
            self._rebuild(step, found, new_data)
            return step.wait("the server to be rebuilt")
        if "admin_pass" in step.pending and step["admin_pass"]:
            self.act(step, CloudAction.CHANGE_PASSWORD, {"adminPass": step["admin_pass"]})
        step.applied("image", "admin_pass")
        if "networks" in step.pending and (wait := handover.make_way(step) or interfaces.rewire(step)):
            return wait
        if {"networks", "security_groups"} & {*step.pending}:
            interface_drift.secure(step)
        return super().change(step, found)

    def _has_flavor(self, step: StepContext, found: CloudObject) -> bool:
        flavor = step.cloud.get(nova.FLAVOR, step["flavor"])
        return flavor is None or is_copy_of(found["flavor"], flavor)

    def _resize(self, step: StepContext, found: CloudObject) -> Step:
        self.require_sound(step, found)
        if found["status"] == "VERIFY_RESIZE":
            if not step.recall("confirmed"):
                self.act(step, CloudAction.CONFIRM_RESIZE)
                step.note("confirmed")
        elif self._has_flavor(step, found):
            return None
        elif step.recall("resized"):
            message = "The cloud gave up resizing the server. Most often no host has room for the flavor."
            raise ProblemError(codes.CLOUD_ERROR(message, at=("properties", "flavor")))
        else:
            self.act(step, CloudAction.RESIZE, {"flavorRef": step["flavor"]})
            step.note("resized")
            step.note("confirmed", False)
        return step.wait("the server to be resized")

    def _rebuild(self, step: StepContext, found: CloudObject, new_data: bool) -> None:
        if not (image := images.to_boot(step)):
            raise ProblemError(_NO_REBUILD)
        options = {
            "preserve_ephemeral": step["image_update_policy"] == "REBUILD_PRESERVE_EPHEMERAL",
            "adminPass": step["admin_pass"],
        }
        request = {"imageRef": image} | non_empty(options)
        if new_data:
            request["user_data"] = _encoded(user_data(step.resource, step.context)) or None
        self.act(step, CloudAction.REBUILD, request)
        step.applied("image", "user_data", "admin_pass")
        step.data.pop(images.RUNS, None)
        if new_data:
            step.data.pop(_BOOTED_WITH, None)
            boot_drift.forget_user_data(step)
        step.note("rebuilt")

    def suspend(self, resource: Resource, context: Context) -> Step:
        return self.attempt(partial(self._switch, CloudAction.SUSPEND, "SUSPENDED"), resource, context)

    def resume(self, resource: Resource, context: Context) -> Step:
        return self.attempt(partial(self._switch, CloudAction.RESUME, "ACTIVE"), resource, context)

    def snapshot(self, resource: Resource, context: Context) -> Step:
        return self.attempt(images.save, resource, context)

    def _switch(self, action: CloudAction, status: str, step: StepContext) -> Step:
        found = self.read(step)
        if not self.is_busy(found) and found["status"] != status:
            self.require_sound(step, found)
            if step.recall(action):
                message = "The cloud did not {verb} the server, which is {status}."
                raise ProblemError(codes.CLOUD_ERROR(message, verb=str(action), status=found["status"]))
            self.act(step, action)
            step.note(action)
            found = self.read(step)
        if found["status"] != status:
            return step.wait(f"the server to be {status}")
        step.data["suspended"] = action is CloudAction.SUSPEND
        self.record(step, found)
        return None

    # Deleting

    def before_removal(self, step: StepContext, found: CloudObject) -> Step:
        if step.resource.deletion_policy == "Snapshot" and (step.resource.served or not self.fault(found)):
            image = images.image_named(step, step.resource.physical_name, ("deletion_policy",))
            if wait := images.wait_for(step, image):
                return wait
        devices = block_devices.mapping(step.values)
        given = [device["uuid"] for device in devices if device["source_type"] == "volume"]
        for link in found[nova.VOLUMES]:
            would_go = link["delete_on_termination"] and link["id"] in given
            if would_go and step.context.holders.is_kept(link["id"]):
                versions.require(step.cloud, server_checks.keeping(link["id"], step.values))
                self.act(step, CloudAction.KEEP_VOLUME, {"volumeId": link["id"]})
        interfaces.disconnect(step)
        return None

    def handle_delete(self, step: StepContext) -> Step:
        """Where Nova only soft-deletes, the server would keep its ports, and so its subnet, for days."""
        step.note("soft-deleted", False)
        if wait := super().handle_delete(step):
            return wait
        if step.recall("soft-deleted"):
            if not step.recall("forced"):
                with suppress(NotFoundError):
                    self.act(step, CloudAction.FORCE_DELETE)
                step.note("forced")
            return step.wait("the server to be deleted for good")
        interfaces.clear_up(step)
        return None


def _has_booted_with(server: Resource, properties: Mapping[str, Value]) -> bool:
    new_data = reveal(properties["user_data"])
    return _BOOTED_WITH in server.data and reveal(server.data[_BOOTED_WITH]) == new_data


def _is_rebuilt_for_data(server: Resource) -> bool:
    return server["user_data_update_policy"] == "REBUILD" and not _has_booted_with(server, server.properties)


def _is_given_new_data(server: Resource) -> bool:
    """Whether an update in place is sure to rebuild the server with other user data."""
    if server.previous is None or not is_known(new_data := server["user_data"]):
        return False
    return new_data != reveal(server.previous["user_data"]) and _is_rebuilt_for_data(server)


def _encoded(text: str) -> str:
    return b64encode(text.encode()).decode()
