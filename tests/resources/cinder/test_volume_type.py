from tests.cloud import kinds
from tests.resources.infrastructure import held, volume
from tests.resources.support import attr, diagnostics, ref
from tests.support import hot, resource


def test_a_volume_keeps_its_type_when_that_and_its_resource_are_renamed(stacks, cloud):
    def tiered(label, name):
        tier = resource("OS::Cinder::VolumeType", name=name, metadata={"multiattach": "<is> True"})
        shown = {key: attr("disk", key) for key in ("volume_type", "multiattach")}
        return hot({label: tier, "disk": volume(volume_type=ref(label))}, shown)

    stack = stacks.create(tiered("tier", "fast"))
    before = held(cloud)
    assert stacks.update(stack, tiered("class", "fast")).state == "UPDATE_COMPLETE"
    stacks.update(stack, tiered("class", "faster"))
    assert stacks.outputs(stack) == {"volume_type": "faster", "multiattach": "True"}
    assert held(cloud) == before
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"
    assert [found["name"] for found in cloud.objects(kinds.VOLUME_TYPE)] == ["__DEFAULT__"]


def test_a_volumes_own_multiattach_only_draws_a_warning():
    [found] = diagnostics(hot({"disk": volume(multiattach=True)}))
    assert (found.path, found.is_error) == ("resources.disk.properties.multiattach", False)
