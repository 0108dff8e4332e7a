"""Turns what a cloud says into problems that a template's author can act on."""

from orchweb.cloud.protocol import AmbiguousNameError, Cloud, CloudError, ObjectKind, UnknownNameError
from orchweb.hot import codes
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.hot.problems import Problem
from orchweb.hot.values import Secret, Value

CONSTRAINT_KINDS = {
    "cinder.backup": ObjectKind.VOLUME_BACKUP,
    "cinder.snapshot": ObjectKind.VOLUME_SNAPSHOT,
    "cinder.volume": ObjectKind.VOLUME,
    "cinder.vtype": ObjectKind.VOLUME_TYPE,
    "glance.image": ObjectKind.IMAGE,
    "neutron.network": ObjectKind.NETWORK,
    "neutron.port": ObjectKind.PORT,
    "neutron.qos_policy": ObjectKind.QOS_POLICY,
    "neutron.router": ObjectKind.ROUTER,
    "neutron.security_group": ObjectKind.SECURITY_GROUP,
    "neutron.subnet": ObjectKind.SUBNET,
    "neutron.subnetpool": ObjectKind.SUBNET_POOL,
    "nova.flavor": ObjectKind.FLAVOR,
    "nova.keypair": ObjectKind.KEY_PAIR,
    "nova.network": ObjectKind.NETWORK,
    "nova.server": ObjectKind.SERVER,
    "octavia.flavor": ObjectKind.LOAD_BALANCER_FLAVOR,
    "octavia.listener": ObjectKind.LISTENER,
    "octavia.loadbalancer": ObjectKind.LOAD_BALANCER,
    "octavia.pool": ObjectKind.POOL,
}


def look_up(cloud: Cloud, constraint: str, name: str) -> Problem | None:
    """Check a custom constraint that needs a cloud. One about objects that it does not model passes."""
    try:
        if name and constraint in CONSTRAINT_KINDS:
            cloud.resolve(CONSTRAINT_KINDS[constraint], name)
    except (UnknownNameError, AmbiguousNameError) as error:
        return problem_of(error, name)
    return None


def problem_of(error: CloudError, value: Value = None) -> Problem:
    """`value` is the name that was being looked up, if one was."""
    if isinstance(error, UnknownNameError):
        plural = f"{error.kind}s".replace("policys", "policies")
        hint = None if isinstance(value, Secret) else suggest(error.name, error.known, plural)
        message = "The cloud has no {kind} {value}."
        return codes.UNKNOWN_OBJECT(message, kind=str(error.kind), value=value or error.name, hint=hint)
    return codes.CLOUD_ERROR("The cloud refused: {reason}", reason=error.in_full, request_id=error.request_id)
