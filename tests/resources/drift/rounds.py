"""Plays the rounds of `every_property.py` on a cloud, and finds what they leave out."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from orchweb.resources.catalogue import built_in
from orchweb.resources.fields import key_of
from orchweb.resources.resource import AS_BUILT
from tests.cloud import kinds
from tests.resources.drift.every_property import (
    LOCAL_ONLY,
    NOT_COMPARED,
    ONE_WAY,
    REAL_ONLY,
    ROUNDS,
    offered,
    resources,
)
from tests.resources.drift.intruder import Intruder
from tests.resources.drift.support import told
from tests.support import hot


def uncovered():
    """The updatable properties that no round changes, although they are compared."""
    types = {name: definition["type"] for name, definition in resources("", is_real=False).items()}
    changed = {(types[it.resource], name) for batch in ROUNDS for it in batch for name in it.properties}
    return {
        (type_name, name)
        for type_name, resource_type in built_in().items()
        if resource_type.calls_cloud
        for name, field in resource_type.properties.items()
        if field.updatable and not (field.refused or field.spells or name in NOT_COMPARED.get(type_name, ()))
    } - changed


def unbuilt():
    """The cloud types that the stack lacks, and whose objects might thus be taken for drifted when new."""
    built = {definition["type"] for definition in resources("", is_real=True).values()}
    return {kind.name for kind in built_in().values() if kind.calls_cloud} - built


def find_and_repair_all(stacks, cloud, options=None):
    is_real = options is not None
    definitions, lacking = resources(cloud.project_id, is_real), LOCAL_ONLY if is_real else REAL_ONLY
    scope = cloud.create(kinds.ADDRESS_SCOPE, {"name": "theirs", "ip_version": 4}, "")["id"]
    stack = stacks.start(hot(definitions), options=options)
    try:
        assert stacks.wait(stack).state == "CREATE_COMPLETE", told(stacks, stack)
        assert _excused(stack) == set(), "The comparison should know how the cloud spells these."
        assert _found(stacks, stacks.do("check", stack)) == set(), told(stacks, stack)
        intruder = Intruder(cloud, definitions, stacks.ids(stack) | {"scope": scope})
        for batch in ROUNDS:
            possible = (replace(it, properties=offered(it.properties, lacking)) for it in batch)
            _play(stacks, stack, intruder, [it for it in possible if it.properties])
    finally:
        stacks.do("delete", stack)
        cloud.delete(kinds.ADDRESS_SCOPE, scope)
    assert stack.state == "DELETE_COMPLETE"


def _excused(stack):
    """The given values that pass only because the cloud showed them so from the start."""
    return {
        (row.name, name)
        for row in stack.all_resources.all()
        for name in row.data.get(AS_BUILT, ())
        if row.properties[name] not in (None, "")
    }


def _play(stacks, stack, intruder, batch):
    sent = [(it.resource, _fields(intruder, it)) for it in batch if not it.by and it not in ONE_WAY]
    before, ids = _picture(intruder, sent), stacks.ids(stack)
    _tamper(intruder, batch)
    assert _found(stacks, stacks.do("check", stack)) == _expected(batch)
    assert stacks.do("repair", stack).state == "UPDATE_COMPLETE", told(stacks, stack)
    assert _found(stacks, stack) == _expected(it for it in batch if it in ONE_WAY)
    assert (_picture(intruder, sent), stacks.ids(stack)) == (before, ids)


def _tamper(intruder, batch):
    """Each service is changed in order, and beside the others. Nova and Cinder count as one."""

    def service(it):
        return intruder.type_of(it.resource).name.split("::")[1].replace("Cinder", "Nova")

    def change(name):
        for it in (it for it in batch if service(it) == name):
            it.by(intruder) if it.by else intruder.update(it.resource, _fields(intruder, it))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(change, set(map(service, batch))))


def _fields(intruder, tampering):
    schema = intruder.type_of(tampering.resource).properties
    return {key_of(name, schema[name]) or name: value for name, value in tampering.properties.items()}


def _picture(intruder, sent):
    """The fields that are changed, as the cloud itself shows them. A new gateway has a new address."""

    def shown(found, key):
        value = (found | (found.get(f"{found.get('type')}_rule") or {})).get(key)
        return value["network_id"] if key == "external_gateway_info" else value or None

    with ThreadPoolExecutor(8) as pool:
        objects = dict(zip(names := dict(sent), pool.map(intruder.get, names), strict=True))
    return {(name, key): shown(objects[name], key) for name, fields in sent for key in fields}


def _expected(batch):
    return {(it.resource, name) for it in batch for name in ([None] if it.breaks_link else it.properties)}


def _found(stacks, stack):
    def name_in(diagnostic):
        return None if diagnostic.is_error else diagnostic.arguments["property"].partition(".")[0]

    return {(diagnostic.resource, name_in(diagnostic)) for diagnostic in stacks.report(stack).diagnostics}
