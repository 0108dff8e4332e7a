from functools import partial

from playwright.sync_api import expect

from tests.cli.support import Site
from tests.heat.conftest import heat_project  # noqa: F401
from tests.heat.support import refusal
from tests.system.browser.support import expect_accessible, expect_to_fit_a_phone, follow


def test_a_cloud_s_heat_stacks_appear_and_are_filtered_by_their_cause(watched_page, heat_project, tmp_path):  # noqa: F811
    heat, site = heat_project, Site(tmp_path, ORCHWEB_CLOUD_HOSTS=heat_project.root.removeprefix("http://"))
    heat.add("sound")
    for name in ("east", "west"):
        heat.add_recorded(name, "shop")
    with site.serving(), watched_page(site) as page:
        page.goto(site.link)
        site.api("POST", "/clouds", json={"clouds_yaml": heat.clouds_yaml()}).raise_for_status()

        expect(page.locator(".shared")).to_contain_text("north refused node")
        expect_accessible(page)
        expect_to_fit_a_phone(page)
        follow(page.locator(".shared .rows a"))
        expect(page.locator("[data-key=rows] > li")).to_have_count(2)

        call = partial(site.call, **site.remote())
        heat.faults["/v1/"] = refusal(403, "Not yours.")
        assert call("cloud", "watch", "prod").returncode == 0
        expect(page.locator(".watch")).to_contain_text("Heat forbids these credentials")
        assert "The Heat of prod cannot be read" in call("cloud", "list").stdout
        assert "2 stacks: The script exited with status 3." in call("list", "--causes").stdout
        assert call("cloud", "unwatch", "prod").returncode == 0
        expect(page.locator("main")).to_contain_text("has no stacks yet")
