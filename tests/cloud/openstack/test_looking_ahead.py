"""What a plan on a real cloud says of quotas and names."""

import pytest

from orchweb.engine.plan.planner import preview
from orchweb.stacks import operations
from tests.resources.infrastructure import neutron, server, volume
from tests.resources.support import ref
from tests.support import blueprint, hot, resource


@pytest.fixture(autouse=True)
def offered(stand_in):
    stand_in.add("flavors", name="m1.tiny", vcpus=1, ram=512)
    stand_in.add("flavors", name="m1.large", vcpus=4, ram=8192)
    stand_in.add("images", name="debian")
    stand_in.documents["compute", "os-availability-zone"] = {"availabilityZoneInfo": [{"zoneName": "north"}]}
    stand_in.documents["block-storage", "os-availability-zone"] = {"availabilityZoneInfo": []}
    stand_in.documents["network", "security-groups"] = {"security_groups": [{"id": "7", "name": "web"}]}


@pytest.fixture
def limit(stand_in):
    def limit(service="compute", **used_and_limits):
        path, wrapper, used = {
            "compute": ("os-quota-sets/tenant-1/detail", "quota_set", "in_use"),
            "block-storage": ("os-quota-sets/tenant-1", "quota_set", "in_use"),
            "network": ("quotas/tenant-1/details", "quota", "used"),
        }[service]
        sheet = {key: {used: now, "limit": most} for key, (now, most) in used_and_limits.items()}
        stand_in.documents[service, path] = {wrapper: sheet | {"id": "tenant-1"}}

    return limit


@pytest.fixture
def plan(member, far):
    def plan(resources, stack=None, files=None, **sections):
        wanted = blueprint(hot(resources, **sections), files)
        if stack:
            return operations.plan_update(member, stack, wanted)
        return operations.plan_create(member, "new", wanted, far)

    return plan


def needs(validation):
    return {use.name: use.needed for use in validation.quotas}


def group(definition, count, **keys):
    return resource("ResourceGroup", count=count, resource_def=definition) | keys


def test_a_create_is_totalled_through_groups_and_templates(plan):
    disk = {"image": "debian", "volume_size": 20}
    node = {
        "port": neutron("Port", network=ref("net")),
        "net": neutron("Net"),
        "box": server(
            flavor="m1.large",
            image=None,
            block_device_mapping_v2=[disk],
            networks=[{"port": ref("port")}, {"network": ref("net")}],
        ),
        "disk": volume(size=5),
        "firewall": neutron("SecurityGroup", rules=[{"protocol": "icmp"}]),
    }
    assert needs(plan({"fleet": group({"type": "node.yaml"}, 3)}, files={"node.yaml": hot(node)})) == {
        "servers": 3,
        "cores": 12,
        "MiB of memory": 3 * 8192,
        "volumes": 6,
        "GiB of volumes": 75,
        "networks": 3,
        "ports": 6,
        "security groups": 3,
        "security group rules": 9,
    }


def test_all_that_one_resource_exceeds_is_one_failure_at_that_resource(plan, limit):
    limit(instances=(2, 10), cores=(4, 12), ram=(0, -1))
    [failure] = plan({"lone": server(), "fleet": group(server(), 8)}).failures
    assert failure.message == (
        "The project's quota is too small: "
        "this needs 9 servers, with 8 of 10 free; 9 cores, with 8 of 12 free."
    )
    assert failure.resource == "fleet"


def test_what_just_fits_draws_nothing(plan, limit):
    limit(instances=(2, 10))
    assert plan({"fleet": group(server(), 8)}).diagnostics == []


def test_a_quota_that_is_not_told_is_shown_as_that(plan, stand_in):
    stand_in.fail("GET", "/details", 403)
    validation = plan({"net": neutron("Net")})
    assert preview(validation).to_json()["quotas"] == [
        {"name": "networks", "needed": 1, "complete": True, "used": None, "limit": None, "exceeded": False}
    ]
    assert validation.diagnostics == []


def test_a_hidden_size_is_in_no_total(plan):
    parameters = {"size": {"type": "number", "hidden": True, "default": 4471}}
    quotas = plan({"disk": volume(size={"get_param": "size"})}, parameters=parameters).quotas
    assert [(use.needed, use.complete) for use in quotas] == [(1, True), (0, False)]


def test_a_replacement_needs_room_beside_the_old(plan, limit, stacks, far):
    stack = stacks.create(hot({"fleet": group(server(), 4)}), options=far)
    limit(instances=(4, 6))
    [failure] = plan({"fleet": group(server(user_data="new"), 4)}, stack).failures
    assert "needs 4 servers, with 2 of 6 free" in failure.message
    assert failure.hint.startswith("It would fit in the end")
    assert plan({"fleet": group(server(), 4)}, stack).quotas == []


@pytest.mark.parametrize(("policy", "peak"), [({"max_batch_size": 2}, 2), ({"min_in_service": 4}, 2)])
def test_a_rolling_update_needs_room_for_a_batch_and_its_spares(plan, stacks, far, policy, peak):
    rolling = {"update_policy": {"rolling_update": policy}}
    stack = stacks.create(hot({"fleet": group(server(), 4, **rolling)}), options=far)
    assert needs(plan({"fleet": group(server(user_data="new"), 4, **rolling)}, stack))["servers"] == peak


def test_a_resize_needs_the_difference_and_a_project_over_its_quota_may_shrink(plan, limit, stacks, far):
    stack = stacks.create(hot({"small": server(), "large": server(flavor="m1.large")}), options=far)
    limit(instances=(2, 1), cores=(5, 1))
    grown = plan({"small": server(flavor="m1.large"), "large": server(flavor="m1.large")}, stack)
    assert needs(grown) == {"cores": 3, "MiB of memory": 8192 - 512}
    shrunk = plan({"small": server(), "large": server()}, stack)
    assert {found.code for found in shrunk.diagnostics} == {"drift"}  # The stand-in makes no ports.


def test_a_replacement_that_may_not_come_is_only_a_warning(plan, limit, stacks, far):
    def resources(length):
        word = resource("RandomString", length=length)
        return {"word": word, "box": server(user_data={"get_attr": ["word", "value"]})}

    stack = stacks.create(hot(resources(8)), options=far)
    limit(instances=(1, 1))
    validation = plan(resources(9), stack)
    assert validation.failures == []
    assert "may need 1 server" in validation.diagnostics[0].message


def test_security_groups_and_zones_are_checked_once_for_all_members(plan, stand_in):
    validation = plan({"fleet": group(server(security_groups=["web", "wbe"], availability_zone="nort"), 6)})
    assert [(found.message, found.hint, found.count) for found in validation.diagnostics] == [
        ('The cloud has no availability zone "nort".', "Did you mean north?", 6),
        ('The cloud has no security group "wbe".', "The security groups are: web.", 6),
    ]
    assert len(preview(validation).failures) == 2
    assert stand_in.count("GET", "/os-availability-zone") == 1


def test_a_name_that_the_stack_makes_passes_and_so_does_a_host_in_a_zone(plan):
    box = server(security_groups=["ours"], availability_zone="north:rack-1")
    files = {"part.yaml": hot({"firewall": neutron("SecurityGroup", name="ours")})}
    assert plan({"part": resource("part.yaml"), "box": box}, files=files).diagnostics == []


def test_cinder_may_fall_back_to_its_own_zone(plan):
    validation = plan({"disk": volume(availability_zone="north")})
    assert [found.code for found in validation.diagnostics] == ["unknown-object"]
    assert validation.failures == []


def test_a_deploy_asks_for_no_quota(stacks, stand_in, far):
    stacks.update(stacks.create(hot({"first": server()}), options=far), hot({"second": server()}))
    assert [path for _, path, _ in stand_in.seen if "quota" in path] == []


def test_a_flavor_that_the_stack_makes_counts_towards_its_servers(plan):
    resources = {
        "size": resource("OS::Nova::Flavor", name="own", ram=100, vcpus=3),
        "box": server(flavor=ref("size")),
        "inner": resource("box.yaml", depends_on="size"),
    }
    needed = needs(plan(resources, files={"box.yaml": hot({"box": server(flavor="own")})}))
    assert (needed["cores"], needed["MiB of memory"]) == (6, 200)
