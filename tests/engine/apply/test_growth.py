"""No part of a run grows faster than its stack."""

import pytest

from tests.engine.apply.support import InMemory, probe
from tests.growth import counted_calls, outgrowing
from tests.resources.support import attr, group, ref
from tests.support import blueprint, hot, resource


@pytest.fixture
def stacks(tmp_path):
    return lambda count: InMemory(tmp_path / str(count))


@pytest.mark.parametrize(
    ("member", "path"),
    [
        (resource("Value", value=1), lambda index: ("refs", index)),
        (resource("OS::Cinder::Volume", size=1), lambda index: (f"resource.{index}",)),
    ],
)
def test_each_resource_reads_one_member_of_a_group(stacks, member, path):
    def work(count):
        readers = {f"r{index}": resource("Value", value=attr("g", *path(index))) for index in range(count)}
        stack = stacks(count)
        stack.deploy(hot({"g": group(count, member)} | readers, {"read": attr("r3", "value")}))
        assert stack.outputs == {"read": stack.ids["g.3"]}

    assert outgrowing(work) == {}


def test_many_failures_block_many_resources(stacks, monkeypatch):
    monkeypatch.setattr("orchweb.engine.apply.run.MAX_BLOCKED", 3)

    def work(count):
        failing = {f"f{index}": probe(fail=True) for index in range(count)}
        blocked = {f"b{index}": probe("gate") for index in range(count)}
        stack = stacks(count)
        stack.deploy(hot(failing | {"gate": probe(list(failing))} | blocked))
        assert {stack.store.root.members[name].role for name in blocked} == {"blocked"}
        named = [cause.blocked for causes in stack.store.causes.values() for cause in causes]
        assert named == [("gate", f"b{count - 1}", f"b{count - 2}")] * count

    assert outgrowing(work) == {}


def test_a_burst_of_signals_is_shown_once(stack):
    waiting = resource("WaitCondition", handle=ref("handle"), count=1, timeout=600)
    stack.deploy(hot({"handle": resource("WaitConditionHandle"), "wait": waiting}))
    assert stack.signal("handle") == "CREATE_COMPLETE"
    for number in range(20):
        stack.store.signal(stack.resources["handle"].id, {"data": number})
    with counted_calls() as calls:
        stack.run()
    assert calls["show_data"] == 1
    assert stack.resources["wait"].attributes["data"].endswith('"21": 19}')


def test_each_rule_of_a_security_group_is_a_resource(stacks):
    def work(count):
        rules = {
            f"r{port}": resource(
                "OS::Neutron::SecurityGroupRule",
                security_group=ref("g"),
                port_range_min=port,
                port_range_max=port,
            )
            for port in range(1, count + 1)
        }
        assert (
            stacks(count).deploy(hot({"g": resource("OS::Neutron::SecurityGroup")} | rules))
            == "CREATE_COMPLETE"
        )

    assert outgrowing(work) == {}


def test_a_subnet_is_evaluated_once_for_all_the_ports_that_might_need_it(stack):
    resources = {}
    for index in range(10):
        resources[f"n{index}"] = resource("OS::Neutron::Net")
        resources[f"s{index}"] = resource("OS::Neutron::Subnet", network=ref(f"n{index}"), cidr="10.1.0.0/24")
        resources[f"p{index}"] = resource("OS::Neutron::Port", network=ref(f"n{index}"))
    with counted_calls() as calls:
        stack.store.deploy(blueprint(hot(resources)))
    assert 0 < calls["_Sibling._evaluate"] <= 3 * len(resources)


def test_every_server_is_replaced(stacks):
    def work(count):
        stack = stacks(count)
        for text in ("one", "two"):
            server = resource("OS::Nova::Server", image="cirros", flavor="m1.tiny", user_data=text)
            status = stack.deploy(hot({"g": group(count, server)}))
        assert status == "UPDATE_COMPLETE"

    assert outgrowing(work) == {}
