from collections.abc import Iterable

import yaml

from orchweb.hot.problems import Problem
from orchweb.hot.schema import Property
from orchweb.hot.values import Secret, measure
from orchweb.resources.heat.software_config import SoftwareConfig
from orchweb.resources.resource import PlanContext, Resource


class CloudConfig(SoftwareConfig):
    """A config for cloud-init, to use as a server's user data or as a part of a MultipartMime."""

    name = "OS::Heat::CloudConfig"
    properties = {"cloud_config": Property("map", "The data, which is written out as YAML.")}
    attribute_sources = {"config": "cloud_config"}

    def plan(self, resource: Resource, context: PlanContext) -> Iterable[Problem]:
        found = measure(resource.properties["cloud_config"])
        if found.unknown:
            resource.attributes = {"config": found.unknown.derived()}
        else:
            text = "#cloud-config\n" + yaml.dump(resource["cloud_config"], Dumper=yaml.CSafeDumper)
            resource.attributes = {"config": Secret(text) if found.secret else text}
        return ()
