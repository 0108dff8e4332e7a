import pytest

from tests.cloud import kinds
from tests.resources.infrastructure import cause, neutron
from tests.resources.support import diagnostics, ref
from tests.support import hot, resource


def tcp(port, **more):
    return {"protocol": "tcp", "port_range_min": port, "port_range_max": port, **more}


def template(*rules, **others):
    return hot({"group": neutron("SecurityGroup", rules=list(rules)), **others})


def rules(cloud):
    found = cloud.objects(kinds.SECURITY_GROUP_RULE)
    return {(item["direction"], item["port_range_min"] or item["ethertype"]): item["id"] for item in found}


def test_an_update_leaves_alone_the_rules_that_stay_and_those_of_others(stacks, cloud):
    extra = neutron("SecurityGroupRule", security_group=ref("group"), **tcp(53))
    stack = stacks.create(template(tcp(22), tcp(80), extra=extra))
    before = rules(cloud)
    stacks.update(stack, template(tcp(22), tcp(443), extra=extra))
    del before["ingress", 80]
    assert rules(cloud) == before | {("ingress", 443): rules(cloud)["ingress", 443]}


def test_an_egress_rule_replaces_the_default_ones_while_it_is_there(stacks, cloud):
    stack = stacks.create(template(tcp(25, direction="egress")))
    assert list(rules(cloud)) == [("egress", 25)]
    stacks.update(stack, template())
    assert list(rules(cloud)) == [("egress", "IPv4"), ("egress", "IPv6")]


def test_a_remote_group_is_by_default_the_group_itself(stacks, cloud):
    group = stacks.ids(stacks.create(template({"remote_mode": "remote_group_id"})))["group"]
    assert len(cloud.objects(kinds.SECURITY_GROUP_RULE, remote_group_id=group)) == 1


def test_a_bad_rule_is_pointed_at_and_mending_it_keeps_the_group(stacks, cloud):
    stack = stacks.create(template(tcp(22), tcp(80, remote_ip_prefix="fd00::/8")))
    ids = stacks.ids(stack)
    assert cause(stacks, stack).path == "resources.group.properties.rules[1]"
    assert stacks.ids(stacks.update(stack, template(tcp(22), tcp(80)))) == ids
    assert ("ingress", 80) in rules(cloud)


def test_a_remote_group_that_the_mode_ignores_draws_a_warning():
    [found] = diagnostics(template(tcp(22, remote_group_id="other")))
    assert (found.severity, found.hint) == ("warning", "Set remote_mode to remote_group_id.")


@pytest.mark.parametrize(
    "twin",
    [{"direction": "ingress", "remote_ip_prefix": "0.0.0.0/0"}, {"direction": "egress"}],
    ids=["beside its twin", "like a default rule"],
)
def test_a_prefix_of_the_wrong_ethertype_is_not_taken_for_anywhere(stacks, cloud, twin):
    """The prefix is not known until the run, so that validation cannot refuse it."""
    prefix = {"get_attr": ["late", "output"]}
    main = template(twin, twin | {"remote_ip_prefix": prefix}, late=resource("TestResource", value="::/0"))
    found = cause(stacks, stacks.create(main))
    assert found.path.startswith("resources.group.properties.rules[1]")
    assert "ethertype" in found.message


@pytest.mark.parametrize(("protocol", "errors"), [("http", 1), (256, 1), ("TCP", 0), (112, 0), ("", 0)])
def test_a_protocol_must_be_one_that_neutron_knows(protocol, errors):
    single = neutron("SecurityGroupRule", security_group=ref("group"), protocol=protocol)
    found = diagnostics(template({"protocol": protocol}, single=single))
    assert [diagnostic.code for diagnostic in found] == ["constraint"] * 2 * errors
