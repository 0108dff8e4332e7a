# ruff: noqa: F811

from ipaddress import ip_address
from pathlib import Path

import pytest
import regex

from orchweb.engine.plan.planner import preview
from orchweb.hot.constraints import AllowedPattern, AllowedValues, Custom, Length, Range
from orchweb.resources.catalogue import stand_ins
from orchweb.resources.stand_ins.rules import RULES
from orchweb.stacks import operations, reports
from tests.resources.infrastructure import neutron, octavia, server
from tests.resources.plugin_site import SOURCE, TEMPLATE, site  # noqa: F401
from tests.resources.support import ROLLBACK, attr, failing_after, group, last_signal, ref
from tests.support import blueprint, hot, resource, stored_bytes

REHEARSE = operations.Options(rehearse=True)
SAMPLES = {"string": "text", "integer": 1, "number": 1, "boolean": True, "list": [], "map": {}, "any": "text"}
FORMS = {
    "ip_addr": "10.0.0.1",
    "net_cidr": "10.0.0.0/24",
    "mac_addr": "02:00:00:00:00:01",
    "json_string": "{}",
}
PATTERNED = ["text", "/dev/vdb", "2030-01-01 00:00", "1", "00000000-0000-0000-0000-000000000000"]
BY_THE_RULES = {
    "AWS::AutoScaling::AutoScalingGroup": {"InstanceId": "a"},
    "AWS::AutoScaling::LaunchConfiguration": {"InstanceId": "a"},
    "AWS::EC2::EIPAssociation": {"EIP": "10.0.0.1", "InstanceId": "a"},
    "OS::Barbican::Order": {"type": "certificate"},
    "OS::Cinder::Quota": {"volumes": 0},
    "OS::Mistral::CronTrigger": {"pattern": "* * * * *"},
    "OS::Mistral::Workflow": {"tasks": [{"name": "first", "action": "std.noop"}]},
    "OS::Neutron::Quota": {"port": 0},
    "OS::Neutron::Segment": {"network_type": "gre"},
    "OS::Nova::Quota": {"cores": 0},
    "OS::Octavia::Quota": {"pool": 0},
}


def sample(field):
    if field.keys:
        return required(field.keys)
    value = [sample(field.items)] if field.items else SAMPLES[field.type]
    for rule in field.constraints:
        if isinstance(rule, AllowedValues):
            value = rule.allowed[:1] if field.type == "list" else rule.allowed[0]
        elif isinstance(rule, AllowedPattern):
            value = next(text for text in PATTERNED if regex.fullmatch(rule.pattern, text))
        elif isinstance(rule, Custom):
            value = FORMS.get(rule.name, value)
        elif isinstance(rule, Length):
            value = (value or [{}]) * (rule.min or 1) if field.type == "list" else value
        elif isinstance(rule, Range):
            value = max(rule.min or 0, 1)
    return value


def required(schema):
    return {name: sample(field) for name, field in schema.items() if field.required or field.needed}


def plan(stacks, stack, main):
    changes = preview(operations.plan_update(stacks.member, stack, blueprint(main))).changes
    return {str(change.address): change.action for change in changes}


def test_every_stand_in_goes_through_a_stacks_life_with_a_note_and_a_value_for_each_attribute(stacks):
    kinds = {name.replace("::", "_"): kind for name, kind in stand_ins().items()}
    assert RULES.keys() <= stand_ins().keys()
    resources = {
        name: resource(kind.name, **required(kind.properties or {}) | BY_THE_RULES.get(kind.name, {}))
        for name, kind in kinds.items()
    }
    main = hot(resources, {name: attr(name) for name, kind in kinds.items() if kind.attributes})
    stack = stacks.create(main, options=REHEARSE)
    report = stacks.report(stack)
    assert stack.state == "CREATE_COMPLETE"
    assert sorted((found.resource, found.code) for found in report.diagnostics) == [
        (name, "retired-type" if kinds[name].ignores_properties else "assumed") for name in sorted(kinds)
    ]
    assert [name for name, values in report.outputs.items() if None in values.values()] == []
    assert set(plan(stacks, stack, main).values()) == {"keep"}
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"


def test_an_update_keeps_or_replaces_by_heats_rules_as_its_plan_says(stacks):
    def main(**properties):
        link = resource("RandomString", salt=attr("queue", "href"))
        return hot({"queue": resource("OS::Zaqar::Queue", **properties), "link": link}, {"id": ref("queue")})

    stack = stacks.create(main(name="a"), options=REHEARSE)
    ids = stacks.ids(stack)
    assert plan(stacks, stack, tagged := main(name="a", metadata={"k": 1})) == {
        "queue": "update",
        "link": "keep",
    }
    assert stacks.ids(stacks.update(stack, tagged)) == ids
    assert stacks.outputs(stack) == {"id": "a"}
    assert plan(stacks, stack, main(name="b")) == {"queue": "replace", "link": "replace"}
    assert not stacks.ids(stacks.update(stack, main(name="b"))).items() & ids.items()
    for action in ("check", "suspend", "resume"):
        assert stacks.do(action, stack).status == "COMPLETE"


def test_a_rollback_brings_a_replaced_stand_in_back(stacks):
    stack = stacks.create(hot({"queue": resource("OS::Zaqar::Queue", name="a")}), options=REHEARSE)
    ids = stacks.ids(stack)
    stacks.update(
        stack, hot(failing_after({"queue": resource("OS::Zaqar::Queue", name="b")})), options=ROLLBACK
    )
    assert (stack.state, stacks.ids(stack)) == ("ROLLBACK_COMPLETE", ids)


def test_a_new_spelling_is_no_change_and_an_immutable_property_cannot_change(stacks):
    def main(size=1, **vpn):
        disk = resource("AWS::EC2::Volume", AvailabilityZone="nova", Size=size)
        return hot({"disk": disk, "vpn": resource("OS::Neutron::VPNService", router="a", **vpn)})

    stack = stacks.create(main(subnet_id="b"), options=REHEARSE)
    assert plan(stacks, stack, main(subnet="b")) == {"disk": "keep", "vpn": "keep"}
    with pytest.raises(operations.InvalidError, match="Size of AWS::EC2::Volume cannot change"):
        stacks.update(stack, main(2, subnet="b"))


def test_built_types_can_use_what_stand_ins_give(stacks):
    def member(address):
        return octavia("PoolMember", pool="front", address=address, protocol_port=80)

    resources = {
        "cluster": resource("OS::Magnum::Cluster", cluster_template="small"),
        "box": resource("OS::Zun::Container", image="nginx"),
        "old": resource("AWS::EC2::Instance", ImageId="rhel", InstanceType="small"),
        "address": resource("AWS::EC2::EIP"),
        "nested": resource("AWS::CloudFormation::Stack", TemplateURL="unread.yaml"),
        "first": member(attr("cluster", "node_addresses", 0)),
        "third": member(attr("cluster", "node_addresses", 2)),
        "deep": member(attr("box", "addresses", "private", 0, "addr")),
        "public": member(ref("address")),
        "inner": member(attr("nested", "Outputs.PublicIp")),
        "vpc": resource("AWS::EC2::VPC"),
        "port": neutron("Port", network=ref("vpc")),
        "server": server(networks=[{"port": ref("port")}]),
        "script": resource("SoftwareConfig", group="script", config="true"),
        "job": resource("SoftwareDeployment", server=ref("old"), config=ref("script")),
        "handle": resource("AWS::CloudFormation::WaitConditionHandle"),
        "wait": resource("WaitCondition", handle=ref("handle"), timeout=60),
    }
    stack = stacks.create(hot(resources, {"ip": attr("old", "PrivateIp")}), options=REHEARSE, strict=True)
    assert stack.state == "CREATE_COMPLETE", stacks.report(stack).diagnostics
    assert ip_address(stacks.outputs(stack)["ip"]).version == 4
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"


def test_built_types_can_name_stand_ins(stacks):
    resources = {
        "project": resource("OS::Keystone::Project"),
        "scope": neutron("AddressScope"),
        "pool": neutron("SubnetPool", prefixes=["10.8.0.0/16"], address_scope=ref("scope")),
        "net": neutron("Net", tenant_id=ref("project")),
        "shared": neutron(
            "RBACPolicy",
            object_type="network",
            object_id=ref("net"),
            action="access_as_shared",
            target_tenant=ref("project"),
        ),
        "segment": neutron("Segment", network=ref("net"), network_type="gre"),
        "subnet": neutron("Subnet", network=ref("net"), cidr="10.9.0.0/24", segment=ref("segment")),
        "profile": octavia("FlavorProfile", flavor_data="{}"),
        "flavor": octavia("Flavor", flavor_profile=ref("profile")),
        "balancer": octavia("LoadBalancer", vip_subnet=ref("subnet"), flavor=ref("flavor")),
        "certificate": resource("OS::Barbican::CertificateContainer"),
        "listener": octavia(
            "Listener",
            loadbalancer=ref("balancer"),
            protocol="TERMINATED_HTTPS",
            protocol_port=443,
            default_tls_container_ref=ref("certificate"),
        ),
        "image": resource(
            "OS::Glance::WebImage", container_format="bare", disk_format="raw", location="unread"
        ),
        "zone": resource("OS::Nova::HostAggregate", name="fast", availability_zone="fast"),
        "port": neutron("Port", network=ref("net")),
        "server": server(image=ref("image"), availability_zone="fast", networks=[{"port": ref("port")}]),
        "floating": resource("OS::Nova::FloatingIP"),
        "bound": neutron("FloatingIPAssociation", floatingip_id=ref("floating"), port_id=ref("port")),
        "disk": resource("AWS::EC2::Volume", AvailabilityZone="fast", Size=1),
        "mount": resource("OS::Cinder::VolumeAttachment", instance_uuid=ref("server"), volume_id=ref("disk")),
    }
    stack = stacks.create(hot(resources), options=REHEARSE)
    assert [found.message for found in stacks.report(stack).diagnostics if found.is_error] == []
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"


def test_signals_are_taken_where_heat_takes_them(stacks):
    scaled = resource(
        "AWS::AutoScaling::AutoScalingGroup", AvailabilityZones=[], InstanceId="a", MinSize=1, MaxSize=2
    )
    resources = {
        "flow": resource("OS::Mistral::Workflow", type="direct", **BY_THE_RULES["OS::Mistral::Workflow"]),
        "scaled": scaled,
        "policy": resource(
            "ScalingPolicy",
            auto_scaling_group_id=ref("scaled"),
            adjustment_type="exact_capacity",
            scaling_adjustment=2,
        ),
    }
    stack = stacks.create(hot(resources, {"url": attr("flow", "alarm_url")}), options=REHEARSE, strict=True)
    assert stacks.outputs(stack)["url"].startswith("http")
    for name, stand_in in (("flow", "flow"), ("policy", "scaled")):
        stacks.signal(stack, name)
        assert last_signal(stacks.wait(stack), name) == f"Signal: no action, as {stand_in} is a stand-in"
    with pytest.raises(operations.UnsupportedError, match="not supported"):
        stacks.signal(stack, "scaled")


def test_a_secret_that_a_stand_in_gives_back_stays_masked(stacks):
    hidden = {"pin": {"type": "string", "hidden": True}}
    resources = {
        "queue": resource("OS::Zaqar::Queue", name={"get_param": "pin"}),
        "user": resource("OS::Keystone::User", name={"get_param": "pin"}),
    }
    outputs = {"id": ref("queue"), "name": attr("user", "name"), "all": attr("user", "show")}
    main = hot(resources, outputs, parameters=hidden)
    stack = stacks.create(main, options=REHEARSE, parameters={"pin": "stand-in-s3cret"})
    assert stacks.outputs(stack)["name"] == "stand-in-s3cret"
    assert "s3cret" not in str(reports.report(stack, revealed=False).to_json())
    assert b"stand-in-s3cret" not in stored_bytes()


def test_members_that_only_the_run_makes_are_rehearsed_and_otherwise_refused(stacks):
    count = resource("TestResource", value="2")
    main = hot({"count": count, "queues": group(attr("count", "output"), resource("OS::Zaqar::Queue"))})
    assert stacks.create(main, options=REHEARSE).state == "CREATE_COMPLETE"
    real = stacks.create(main)
    assert real.state == "CREATE_FAILED"
    assert {found.code for found in stacks.report(real).diagnostics} == {"unsupported-type"}
    assert stacks.do("delete", real).state == "DELETE_COMPLETE"


def test_a_stack_for_another_region_is_rehearsed_here(stacks):
    far = resource("Stack", template=hot({"it": resource("None")}), context={"region_name": "Far"})
    stack = stacks.create(hot({"far": far}), options=REHEARSE, strict=True)
    assert stacks.states(stack) == {"far": "CREATE_COMPLETE", "far.it": "CREATE_COMPLETE"}
    assert [found.code for found in stacks.report(stack).diagnostics] == ["assumed"]


@pytest.mark.parametrize("name", ["OS::Zaqar::Queue", "OS::Senlin::Node"])
def test_a_plug_in_comes_before_a_stand_in_which_never_forgets_what_it_made(site, stacks, name):
    site.install(SOURCE.replace("Acme::Notes::Note", name), {name: "acme_notes:Note"})
    stack = stacks.create(TEMPLATE.replace("Acme::Notes::Note", name))
    assert Path(stacks.outputs(stack)["path"]).read_text() == "hello"
    site.remove()
    assert stacks.do("delete", stack).state == "DELETE_FAILED"
    assert [found.code for found in stacks.report(stack).diagnostics] == ["broken-plugin"]
