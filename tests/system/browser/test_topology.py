from playwright.sync_api import expect

from tests.support import hot, resource
from tests.system.browser.support import TEXT_HEIGHT, expect_accessible, expect_to_fit_a_phone, node, start


def test_the_topology_follows_the_stack_and_shares_the_selection_and_the_panel(page, site):
    port = {"type": "OS::Neutron::Port", "properties": {"network": {"get_resource": "net"}}}
    router, subnet = {"get_resource": "router"}, {"get_resource": "subnet"}
    resources = {
        "net": resource("OS::Neutron::Net"),
        "subnet": resource("OS::Neutron::Subnet", network={"get_resource": "net"}, cidr="10.9.0.0/24"),
        "router": resource("OS::Neutron::Router", external_gateway_info={"network": {"get_param": "wan"}}),
        "gate": resource("SoftwareDeployment", server="elsewhere"),
        "link": resource("OS::Neutron::RouterInterface", "gate", router=router, subnet=subnet),
        "twice": resource("OS::Neutron::RouterInterface", "link", router=router, subnet=subnet),
        "ports": resource("ResourceGroup", "gate", count=6, resource_def=port),
    }
    stack_id = start(
        site, "wired", hot(resources, parameters={"wan": {"type": "string", "default": "public"}})
    )
    page.goto(f"/stacks/{stack_id}/?node=gone")
    expect(page.locator("#panel")).to_contain_text("This stack has nothing at gone")
    page.get_by_role("link", name="Topology").click()
    expect(node(page, "link")).to_contain_class("joint style-pending")
    expect(page.locator(".wait")).to_contain_text("a signal")
    site.api("POST", f"/stacks/wired/{stack_id}/resources/gate/signal", json={}).raise_for_status()
    expect(node(page, "twice")).to_contain_class("joint style-cause")

    size = page.viewport_size
    page.set_viewport_size({"width": 375, "height": 3000})
    expect(page.locator(".overview-map")).to_be_visible()
    expect(node(page, "twice")).to_be_in_viewport(ratio=0.99)
    assert node(page, "router").locator(".name").evaluate(TEXT_HEIGHT) >= 12
    page.set_viewport_size(size)

    node(page, "twice").get_by_role("button").press("Enter")
    expect(page.locator("#panel h2")).to_have_text("twice")
    assert "node=twice" in page.url
    expect(page.locator("#panel [data-key=needs] h3")).to_have_text("Needs 5")
    expect_accessible(page)
    expect_to_fit_a_phone(page)

    node(page, "ports.*").get_by_role("button").press("Enter")
    expect(node(page, "ports.5")).to_be_attached()
    page.get_by_role("link", name="Fold the groups again").click()
    expect(node(page, "ports.*")).to_be_attached()
    page.locator("[data-value]").press("Enter")
    expect(page.get_by_label("Path of the value")).to_have_value("parameters.wan")
