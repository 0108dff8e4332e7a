"""Turns what a cloud says into problems that a template's author can act on."""

from orchweb.cloud.protocol import AmbiguousNameError, Cloud, CloudError, Kind, UnknownNameError
from orchweb.hot import codes
from orchweb.hot.problems import Problem
from orchweb.hot.spelling import suggest
from orchweb.hot.values import Secret, Value

CONSTRAINT_KINDS = {
    "cinder.backup": Kind.VOLUME_BACKUP,
    "cinder.snapshot": Kind.VOLUME_SNAPSHOT,
    "cinder.volume": Kind.VOLUME,
    "cinder.vtype": Kind.VOLUME_TYPE,
    "glance.image": Kind.IMAGE,
    "neutron.network": Kind.NETWORK,
    "neutron.port": Kind.PORT,
    "neutron.qos_policy": Kind.QOS_POLICY,
    "neutron.router": Kind.ROUTER,
    "neutron.security_group": Kind.SECURITY_GROUP,
    "neutron.subnet": Kind.SUBNET,
    "neutron.subnetpool": Kind.SUBNET_POOL,
    "nova.flavor": Kind.FLAVOR,
    "nova.keypair": Kind.KEY_PAIR,
    "nova.network": Kind.NETWORK,
    "nova.server": Kind.SERVER,
    "octavia.flavor": Kind.LOAD_BALANCER_FLAVOR,
    "octavia.listener": Kind.LISTENER,
    "octavia.loadbalancer": Kind.LOAD_BALANCER,
    "octavia.pool": Kind.POOL,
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
