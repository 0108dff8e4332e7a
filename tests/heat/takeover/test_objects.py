"""A take-over of a server and its volume, which stand on the local cloud as Heat would have left them."""

import pytest

from orchweb.engine.plan.planner import preview
from orchweb.inspections import takeovers
from orchweb.stacks import operations
from tests.heat.plan.support import reading_of
from tests.resources.support import attr, ref
from tests.support import blueprint, hot, resource

RESOURCES = {
    "net": resource("OS::Neutron::Net"),
    "subnet": resource("OS::Neutron::Subnet", network=ref("net"), cidr="10.77.0.0/24"),
    "web": resource(
        "OS::Nova::Server", image="cirros", flavor="m1.tiny", networks=[{"subnet": ref("subnet")}]
    ),
    "disk": resource("OS::Cinder::Volume", size=1),
    "link": resource("OS::Cinder::VolumeAttachment", instance_uuid=ref("web"), volume_id=ref("disk")),
}
OUTPUTS = {"address": attr("web", "first_address")}


def test_nothing_is_rebuilt_and_the_port_that_was_made_for_the_server_goes_with_it(stacks, member):
    built = stacks.create(main := hot(RESOURCES, OUTPUTS))
    ids, outputs, reading = stacks.ids(built), stacks.outputs(built), reading_of(RESOURCES, outputs=OUTPUTS)
    stacks.do("abandon", built)
    for body in reading.resources:
        body["physical_resource_id"] = ids[body["resource_name"]]

    taken = stacks.wait(takeovers.take_over(member, takeovers.TakeOverRequest(reading)))

    assert (stacks.ids(taken), stacks.outputs(taken)) == (ids, outputs)
    plan = preview(operations.plan_update(member, taken, blueprint(main)))
    assert {change.action for change in plan.changes} == {"keep"}
    takeovers.note_released(member, taken)
    assert stacks.do("delete", taken).state == "DELETE_COMPLETE"  # A port would have kept the subnet.


@pytest.mark.parametrize("disable_rollback", [True, False])
def test_a_take_over_that_has_failed_destroys_nothing_and_takes_no_update(stacks, member, disable_rollback):
    built = stacks.create(main := hot(RESOURCES))
    ids, reading = stacks.ids(built), reading_of(RESOURCES)
    stacks.do("abandon", built)
    reading.stack["disable_rollback"] = disable_rollback

    def take_over(held):
        for body in reading.resources:
            body["physical_resource_id"] = held[body["resource_name"]]
        return stacks.wait(takeovers.take_over(member, takeovers.TakeOverRequest(reading)))

    failed = take_over(ids | {"disk": "vanished"})
    with pytest.raises(operations.UnsupportedError, match="give the stack back"):
        operations.update(member, failed, blueprint(main))
    stacks.do("abandon", failed)
    assert take_over(ids).state == "ADOPT_COMPLETE"
