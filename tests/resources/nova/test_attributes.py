import pytest

from orchweb.cloud.local.services.servers import Servers
from orchweb.resources.nova import addresses
from orchweb.stacks import reports
from tests.resources.infrastructure import NETWORK, neutron, server
from tests.resources.support import attr, ref
from tests.support import hot, resource, stored_bytes

PORT = {"port": neutron("Port", network="private")}
BOUND_FIRST = PORT | {
    "floating": neutron("FloatingIP", floating_network="public", port_id=ref("port")),
    "box": server(networks=[{"port": ref("port")}]) | {"depends_on": "floating"},
}
ITEMS = attr("box", "addresses", "private")


def roles(items):
    return [item["OS-EXT-IPS:type"] for item in items]


def test_an_address_has_its_subnets_and_its_network(stacks, cloud):
    [item] = stacks.outputs(stacks.create(hot({"box": server()}, {"items": ITEMS})))["items"]
    assert [subnet["cidr"] for subnet in item["subnets"]] == ["10.0.0.0/24"]
    assert item["network"]["name"] == "private"


def test_a_floating_address_that_a_server_is_built_with_comes_first_as_in_heat(stacks, cloud):
    outputs = {"items": ITEMS, "texts": attr("box", "networks", "private")}
    found = stacks.outputs(stacks.create(hot(BOUND_FIRST, outputs)))
    assert roles(found["items"]) == ["floating", "fixed"]
    assert found["texts"] == [item["addr"] for item in reversed(found["items"])]


def test_a_floating_address_that_comes_later_moves_nothing(stacks, cloud, writes):
    first = attr("box", "addresses", "private", 0, "port")
    resources = {
        "box": server(),
        "floating": neutron("FloatingIP", floating_network="public", port_id=first),
        "peer": server(user_data=attr("box", "addresses", "private", 0, "addr")),
    }
    stack = stacks.create(main := hot(resources, {"items": ITEMS}))
    assert roles(stacks.outputs(stack)["items"]) == ["fixed", "floating"]
    writes.clear()
    assert (stacks.update(stack, main).state, writes) == ("UPDATE_COMPLETE", [])


def test_a_server_of_an_earlier_release_keeps_the_form_of_its_addresses(stacks, cloud, monkeypatch):
    main = hot(BOUND_FIRST, {"items": ITEMS})
    with monkeypatch.context() as patch:
        patch.setattr(addresses, "note_birth", lambda *_: None)
        before = stacks.outputs(stack := stacks.create(main))
    assert (roles(before["items"]), "subnets" in before["items"][0]) == (["fixed", "floating"], False)
    assert stacks.outputs(stacks.update(stacks.do("check", stack), main)) == before


def test_the_first_address_is_on_the_network_whose_name_sorts_last(stacks, cloud):
    parts = NETWORK | {"net": neutron("Net", name="zone")}
    parts["box"] = server(networks=[{"network": "private"}, {"network": ref("net")}])
    assert stacks.outputs(stacks.create(hot(parts, {"it": attr("box", "first_address")}))) == {
        "it": "10.9.0.2"
    }


def test_a_subnets_hidden_name_is_masked_in_a_servers_addresses(stacks, cloud):
    subnet = neutron("Subnet", network=ref("net"), cidr="10.9.0.0/24", name={"get_param": "name"})
    parts = NETWORK | {"subnet": subnet, "box": server(networks=[{"network": ref("net")}])}
    hidden = {"name": {"type": "string", "hidden": True, "default": "heron-quartz"}}
    stack = stacks.create(hot(parts, {"all": attr("box", "addresses")}, parameters=hidden))
    assert "heron-quartz" in str(stacks.outputs(stack))
    assert "heron-quartz" not in str(reports.report(stack, revealed=False).outputs)


@pytest.fixture
def opened(monkeypatch):
    """The URLs that the cloud has given out. It has only noVNC."""
    urls, refuse = [], Servers.open_console

    def open_console(manager, body, fields):
        if fields["type"] != "novnc":
            refuse(manager, body, fields)
        urls.append(f"https://console.example/?token=made-up-{body['id']}-{len(urls)}")
        return {"url": urls[-1]}

    monkeypatch.setattr(Servers, "open_console", open_console)
    return urls


def test_no_console_is_opened_that_nothing_asks_for(stacks, cloud, opened):
    stacks.do("check", stacks.create(hot({"box": server()}, {"items": ITEMS})))
    assert opened == []


def test_a_console_url_is_a_secret_that_only_a_check_renews(stacks, cloud, opened):
    outputs = {kind: attr("box", "console_urls", kind) for kind in ("novnc", "serial")}
    parts = {"box": server(), "copy": resource("Value", value=outputs["novnc"])}
    stack = stacks.create(main := hot(parts, outputs | {"copy": attr("copy", "value")}))
    found = stacks.outputs(stacks.update(stack, main))
    assert [found["novnc"]] == [found["copy"]] == opened
    assert found["serial"].startswith("Cannot get console url")
    assert reports.report(stack, revealed=False).outputs == found | dict.fromkeys(("novnc", "copy"), "******")
    assert opened[0].encode() not in stored_bytes()
    assert stacks.outputs(stacks.do("check", stack))["novnc"] == opened[1]
