"""Finds resource types by name: the built-in ones, and those of installed packages."""

from functools import cache
from importlib.resources import files

from orchweb.resources import plugins
from orchweb.resources.base import ResourceType
from orchweb.resources.cinder.attachment import VolumeAttachment
from orchweb.resources.cinder.volume import Volume
from orchweb.resources.heat.autoscaling_group import AutoScalingGroup
from orchweb.resources.heat.cloud_config import CloudConfig
from orchweb.resources.heat.delay import Delay
from orchweb.resources.heat.deployed_server import DeployedServer
from orchweb.resources.heat.deployment_groups import SoftwareDeploymentGroup, StructuredDeploymentGroup
from orchweb.resources.heat.multipart_mime import MultipartMime
from orchweb.resources.heat.none import Nothing
from orchweb.resources.heat.random_string import RandomString
from orchweb.resources.heat.remote_stack import RemoteStack
from orchweb.resources.heat.resource_chain import ResourceChain
from orchweb.resources.heat.resource_group import ResourceGroup
from orchweb.resources.heat.scaling_policy import ScalingPolicy
from orchweb.resources.heat.software_component import SoftwareComponent
from orchweb.resources.heat.software_config import SoftwareConfig
from orchweb.resources.heat.software_deployment import SoftwareDeployment
from orchweb.resources.heat.structured_config import StructuredConfig
from orchweb.resources.heat.structured_deployment import StructuredDeployment
from orchweb.resources.heat.test_resource import TestResource
from orchweb.resources.heat.value import Value
from orchweb.resources.heat.wait_condition import WaitCondition
from orchweb.resources.heat.wait_handles import UpdateWaitConditionHandle, WaitConditionHandle
from orchweb.resources.nesting.template import NestedTemplate
from orchweb.resources.neutron.floating_ip import FloatingIP, FloatingIPAssociation
from orchweb.resources.neutron.net import Net
from orchweb.resources.neutron.port import Port
from orchweb.resources.neutron.router import Router, RouterGateway, RouterInterface
from orchweb.resources.neutron.security_group import SecurityGroup, SecurityGroupRule
from orchweb.resources.neutron.subnet import Subnet
from orchweb.resources.nova.key_pair import KeyPair
from orchweb.resources.nova.server import Server
from orchweb.resources.nova.server_group import ServerGroup
from orchweb.resources.octavia.load_balancer import Listener, LoadBalancer
from orchweb.resources.octavia.pool import HealthMonitor, Pool, PoolMember
from orchweb.resources.unchecked import Unchecked

TEMPLATE = NestedTemplate()
UNCHECKED = Unchecked()
BUILT_IN: dict[str, ResourceType] = {
    resource_type.name: resource_type()
    for resource_type in (
        AutoScalingGroup,
        CloudConfig,
        Delay,
        DeployedServer,
        FloatingIP,
        FloatingIPAssociation,
        HealthMonitor,
        KeyPair,
        Listener,
        LoadBalancer,
        MultipartMime,
        Net,
        Nothing,
        Pool,
        PoolMember,
        Port,
        RandomString,
        RemoteStack,
        ResourceChain,
        ResourceGroup,
        Router,
        RouterGateway,
        RouterInterface,
        ScalingPolicy,
        SecurityGroup,
        SecurityGroupRule,
        Server,
        ServerGroup,
        SoftwareComponent,
        SoftwareConfig,
        SoftwareDeployment,
        SoftwareDeploymentGroup,
        StructuredConfig,
        StructuredDeployment,
        StructuredDeploymentGroup,
        Subnet,
        TestResource,
        UpdateWaitConditionHandle,
        Value,
        Volume,
        VolumeAttachment,
        WaitCondition,
        WaitConditionHandle,
    )
}
_BY_ANY_NAME = {
    name: resource_type
    for resource_type in BUILT_IN.values()
    for name in (resource_type.name, *resource_type.former_names)
}


def all_types() -> dict[str, ResourceType]:
    """The types that can be used, under their present names."""
    return {
        name: resource_type
        for name, resource_type in plugins.installed().items()
        if name not in _BY_ANY_NAME and not isinstance(resource_type, plugins.Unavailable)
    } | BUILT_IN


def find_type(name: str) -> ResourceType | None:
    return _BY_ANY_NAME.get(name) or plugins.installed().get(name)


def stored_type(name: str) -> ResourceType:
    """The type of a stored resource. If its package is gone, a stand-in that refuses to act on it."""
    resource_type = {TEMPLATE.name: TEMPLATE, UNCHECKED.name: UNCHECKED}.get(name) or find_type(name)
    return resource_type or plugins.unavailable(name, "the package that provided it is no longer installed")


@cache
def heat_types() -> dict[str, str]:
    """Every type that Heat has, with its support status there."""
    lines = files(__package__).joinpath("heat_types.txt").read_text().splitlines()
    return dict(line.split() for line in lines if not line.startswith("#"))
