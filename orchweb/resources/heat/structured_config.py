from orchweb.hot.schema import Property
from orchweb.resources.heat.software_config import SoftwareConfig


class StructuredConfig(SoftwareConfig):
    """A config that is data. A StructuredDeployment replaces each `{get_input: NAME}` in it."""

    name = "OS::Heat::StructuredConfig"
    properties = SoftwareConfig.properties | {"config": Property("map", "The data.")}
