import pytest

from orchweb.stacks import operations
from orchweb.stacks.clouds import local_cloud, rehearsal_cloud
from orchweb.stacks.operations import Options
from tests.cloud import kinds
from tests.resources.infrastructure import cause, held, neutron, octavia, server
from tests.resources.support import attr, ref
from tests.support import hot, resource
from tests.web.support import client_of, text_of, url_of

REHEARSE = Options(rehearse=True)
PRODUCTION = {
    "box": server(
        image="rhel-9",
        flavor="c8.huge",
        key_name="ops",
        networks=[{"port": ref("port")}],
        user_data_format="SOFTWARE_CONFIG",
    ),
    "port": neutron(
        "Port",
        network="prod",
        fixed_ips=[{"subnet": "prod-a", "ip_address": "192.0.2.10"}],
        security_groups=["ssh"],
    ),
    "floating": neutron("FloatingIP", floating_network="internet", port_id=ref("port")),
    "mount": resource("OS::Cinder::VolumeAttachment", instance_uuid=ref("box"), volume_id="records"),
    "member": octavia("PoolMember", pool="front", address=attr("box", "first_address"), protocol_port=80),
    "script": resource("SoftwareConfig", group="script", config="exit 1"),
    "job": resource(
        "SoftwareDeployment", server=ref("box"), config=ref("script"), actions=["CREATE", "DELETE"]
    ),
    "handle": resource("WaitConditionHandle"),
    "wait": resource("WaitCondition", handle=ref("handle"), timeout=600, count=2),
    "pause": resource("Delay", min_wait=600),
}
GROUP = hot({"nodes": resource("ResourceGroup", count=2, resource_def=server())})


def notes(stacks, stack):
    found = stacks.report(stack).diagnostics
    assert {(one.severity, one.code) for one in found} == {("note", "assumed")}
    return {one.path.removeprefix("resources.").replace(".properties", "") for one in found}


def test_production_templates_run_and_every_assumption_is_a_note_at_its_line(stacks, member):
    main = hot(PRODUCTION, {"address": attr("box", "first_address")})
    stack = stacks.create(main, options=REHEARSE, strict=True)
    assert (stack.state, stacks.outputs(stack)) == ("CREATE_COMPLETE", {"address": "192.0.2.10"})
    assert (listed := notes(stacks, stack)) == {
        *("box.image", "box.flavor", "box.key_name", "floating.floating_network", "mount.volume_id"),
        *("port.network", "port.fixed_ips[0].subnet", "port.security_groups[0]", "member.pool"),
        *("job", "wait", "pause"),
    }
    assert 'The flavor "c8.huge" is assumed to exist.' in text_of(client_of(member).get(url_of(stack)))
    assert held(local_cloud(member.project_id)) == {}

    ids = stacks.ids(stack)
    stacks.update(stack, f"# A new revision\n{main}")
    assert (stacks.ids(stack), notes(stacks, stack)) == (ids, listed)
    assert (stacks.do("delete", stack).state, held(rehearsal_cloud(stack))) == ("DELETE_COMPLETE", {})


def test_the_ranges_of_public_and_private_bind_no_rehearsal(stacks):
    resources = {
        "box": server(networks=[{"network": "private", "fixed_ip": "192.168.0.5"}]),
        "floating": neutron("FloatingIP", floating_network="public", floating_ip_address="198.51.100.7"),
        "subnet": neutron("Subnet", network="private", cidr="10.0.0.0/25"),
        "router": neutron("Router"),
        "old": neutron("RouterInterface", router=ref("router"), subnet="private-subnet"),
        "new": neutron("RouterInterface", router=ref("router"), subnet=ref("subnet")),
    }
    outputs = {"both": [attr("box", "first_address"), attr("floating", "floating_ip_address")]}
    stack = stacks.create(hot(resources, outputs), options=REHEARSE)
    assert stack.state == "CREATE_COMPLETE"
    assert stacks.outputs(stack) == {"both": ["192.168.0.5", "198.51.100.7"]}
    assert stacks.create(hot({"box": resources["box"]})).state == "CREATE_FAILED"


def test_a_network_that_the_templates_name_private_is_the_one_they_mean(stacks):
    resources = {
        "net": neutron("Net", name="private"),
        "subnet": neutron("Subnet", network=ref("net"), cidr="10.1.0.0/24"),
        "box": server(networks=[{"network": "private"}]) | {"depends_on": "subnet"},
    }
    stack = stacks.create(hot(resources, {"address": attr("box", "first_address")}), options=REHEARSE)
    assert stacks.outputs(stack) == {"address": "10.1.0.2"}


def test_a_subnet_from_a_pool_has_the_prefix_length_that_it_asks_for(stacks):
    subnet = neutron("Subnet", network="prod", subnetpool="shared", prefixlen=26)
    stack = stacks.create(hot({"subnet": subnet}, {"cidr": attr("subnet", "cidr")}), options=REHEARSE)
    assert stacks.outputs(stack)["cidr"].endswith("/26")


def test_a_rolling_update_with_spares_can_be_rehearsed(stacks):
    def group(flavor):
        nodes = resource("ResourceGroup", count=2, resource_def=server(flavor=flavor))
        return hot({"nodes": nodes | {"update_policy": {"rolling_update": {"min_in_service": 2}}}})

    stack = stacks.create(group("c1"), options=REHEARSE)
    assert stacks.update(stack, group("c2")).state == "UPDATE_COMPLETE"
    assert len(rehearsal_cloud(stack).objects(kinds.SERVER)) == 2


def test_a_staged_failure_hits_one_resource_in_one_operation(stacks):
    stack = stacks.create(GROUP, options=Options(rehearse=True, fail=["nodes.1"]))
    assert (cause(stacks, stack).code, cause(stacks, stack).resource) == ("staged-failure", "nodes.1")
    assert stacks.states(stack)["nodes.0"] == "CREATE_COMPLETE"
    assert stacks.do("retry", stack).state == "UPDATE_COMPLETE"

    ids = stacks.ids(stack)
    stacks.update(stack, GROUP, options=Options(disable_rollback=False, fail=["nodes.0"]))
    assert (stack.state, stacks.ids(stack)) == ("ROLLBACK_COMPLETE", ids)
    assert len(rehearsal_cloud(stack).objects(kinds.SERVER)) == 2


def test_failing_a_resource_that_is_not_there_is_refused(stacks):
    with pytest.raises(operations.InvalidError) as raised:
        stacks.start(GROUP, options=Options(rehearse=True, fail=["node.1"]))
    assert raised.value.diagnostics[0].hint == "Did you mean nodes.1?"


@pytest.mark.parametrize("options", [Options(fail=["nodes"]), Options(rehearse=True, cloud="prod")])
def test_options_that_contradict_each_other_are_refused(stacks, options):
    with pytest.raises(operations.UnsupportedError, match="rehearsal"):
        stacks.start(GROUP, options=options)


@pytest.mark.parametrize("rehearse", [True, False])
def test_the_mode_is_fixed_at_creation(stacks, rehearse):
    stack = stacks.create(hot(), options=Options(rehearse=rehearse))
    with pytest.raises(operations.UnsupportedError, match="fixed at creation"):
        stacks.update(stack, hot(), options=Options(rehearse=not rehearse))
    assert stacks.update(stack, hot()).rehearse is rehearse


def test_the_box_on_the_form_makes_a_rehearsal(stacks, member):
    form = {"name": "trial", "template": hot({"box": server(flavor="c8.huge")}), "rehearse": "on"}
    assert client_of(member).post("/stacks/new/", form).status_code == 302
    stack = stacks.wait(member.project.stacks.get())
    assert (stack.rehearse, stack.state) == (True, "CREATE_COMPLETE")


def test_a_server_with_an_agent_can_be_updated_while_an_output_reads_its_console(stacks):
    main = hot({"box": server(user_data_format="SOFTWARE_CONFIG")}, {"urls": attr("box", "console_urls")})
    assert stacks.update(stacks.create(main, options=REHEARSE), main).state == "UPDATE_COMPLETE"
