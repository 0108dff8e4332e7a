"""A copy's readers see no credential that a real Heat lists among a resource's attributes."""

import pytest

from orchweb.heat.inspection.result import inspect
from orchweb.hot.limits import Limits
from orchweb.hot.values import MASK
from tests.heat.plan.support import reading_of
from tests.support import resource

SECRET = "made-up-otter"
SERVER = resource("OS::Nova::Server", flavor="small", image="old", metadata={"pw": {"get_param": "pw"}})


@pytest.mark.parametrize(
    ("definition", "attributes"),
    [
        (SERVER, {"os_collect_config": {"heat": {"user_id": "guest", "password": SECRET}}}),
        (SERVER, {"metadata": {"pw": SECRET}}),
        (resource("SwiftSignalHandle"), {"endpoint": f"http://swift.example/a?temp_url_sig={SECRET}"}),
        (resource("OS::Swift::Container"), {"x-container-meta-temp-url-key": SECRET}),
        (
            resource("OS::Aodh::EventAlarm"),
            {"alarm_actions": [f"http://heat.example/a?b=c&Signature={SECRET}"]},
        ),
    ],
)
def test_it_is_masked_and_the_rest_is_shown(definition, attributes):
    reading = reading_of({"it": definition}, parameters={"pw": {"type": "string", "hidden": True}})
    reading.stack["parameters"] = reading.environment["parameters"] = {"pw": MASK}
    reading.resources[0]["attributes"] = attributes | {"status": "ACTIVE"}
    inspection = inspect(reading, None, Limits())
    shown = inspection.secrets.mask_value(inspection.root.members["it"].attributes)
    assert shown.keys() >= attributes.keys()
    assert shown["status"] == "ACTIVE"
    assert SECRET not in str(shown)
