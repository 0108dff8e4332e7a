"""The built-in kinds of object, under one name."""

from orchweb.resources.cinder import VOLUME, VOLUME_BACKUP, VOLUME_SNAPSHOT, VOLUME_TYPE
from orchweb.resources.glance import IMAGE
from orchweb.resources.neutron import (
    FLOATING_IP,
    NETWORK,
    PORT,
    QOS_POLICY,
    ROUTER,
    SECURITY_GROUP,
    SECURITY_GROUP_RULE,
    SUBNET,
    SUBNET_POOL,
)
from orchweb.resources.nova import FLAVOR, KEY_PAIR, SERVER, SERVER_GROUP
from orchweb.resources.octavia import (
    HEALTH_MONITOR,
    LISTENER,
    LOAD_BALANCER,
    LOAD_BALANCER_FLAVOR,
    POOL,
    POOL_MEMBER,
)

ALL = (
    FLAVOR,
    IMAGE,
    KEY_PAIR,
    SERVER,
    SERVER_GROUP,
    NETWORK,
    SUBNET,
    SUBNET_POOL,
    PORT,
    ROUTER,
    FLOATING_IP,
    SECURITY_GROUP,
    SECURITY_GROUP_RULE,
    QOS_POLICY,
    VOLUME,
    VOLUME_TYPE,
    VOLUME_SNAPSHOT,
    VOLUME_BACKUP,
    LOAD_BALANCER,
    LOAD_BALANCER_FLAVOR,
    LISTENER,
    POOL,
    POOL_MEMBER,
    HEALTH_MONITOR,
)
