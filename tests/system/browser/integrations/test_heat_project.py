from functools import partial

from playwright.sync_api import expect

from tests.heat.conftest import heat_project  # noqa: F401
from tests.heat.support import refusal
from tests.system.browser.support import expect_accessible, expect_to_fit_a_phone, follow


def test_a_cloud_s_heat_stacks_are_listed_by_cause_and_it_is_renewed_and_removed(page, site, heat_project):  # noqa: F811
    heat, call = heat_project, partial(site.call, **site.remote())
    heat.add("watched-sound")
    for name in ("watched-east", "watched-west"):
        heat.add_recorded(name, "shop")
    page.goto("/?q=watched-")
    site.api("POST", "/clouds", json={"clouds_yaml": heat.clouds_yaml()}).raise_for_status()
    try:
        expect(page.locator(".shared")).to_contain_text("north refused node")
        expect_accessible(page)
        expect_to_fit_a_phone(page)
        follow(page.locator(".shared .rows a"))
        expect(page.locator("[data-key=rows] > li")).to_have_count(2)

        heat.faults["/v1/"] = refusal(403, "Not yours.")
        assert call("cloud", "watch", "prod").returncode == 0
        expect(page.locator(".watch")).to_contain_text("Heat forbids these credentials")
        assert "The Heat of prod cannot be read" in call("cloud", "list").stdout
        assert "watched-west@" in call("list", "--causes").stdout
        assert call("cloud", "unwatch", "prod").returncode == 0
        expect(page.get_by_role("link", name="watched-")).to_have_count(0)

        page.goto("/clouds/")
        page.get_by_label("Or paste it").fill(heat.clouds_yaml().replace('"prod"', '"openstack"'))
        page.get_by_label("Renew the credentials").check()
        follow(page.get_by_role("button", name="Sign in and add"))
        expect(page.locator(".clouds h2")).to_contain_text(["local", "prod"])
        expect(page.locator(".clouds h2")).to_have_count(2)

        follow(page.get_by_role("link", name="Remove prod"))
        site.api("DELETE", "/clouds/prod").raise_for_status()
        follow(page.get_by_role("button", name="Remove the cloud"))
        expect(page.get_by_role("heading")).to_have_text("That cloud is already gone")
        assert "404" in page.errors.pop()
    finally:
        site.api("DELETE", "/clouds/prod")
