from playwright.sync_api import expect

from tests.support import hot, resource
from tests.system.browser.support import expect_accessible, follow, start, wait_for

SCRIPT = "#!/bin/sh\nset -e\necho GREETING\nbrew_the_tea --strong\necho done\n"


def test_a_failed_stack_leads_to_its_scripts_own_line_where_it_is_mended(site, page):
    body = {
        "str_replace": {"template": {"get_file": "../scripts/tea.sh"}, "params": {"GREETING": "a\necho b"}}
    }
    resources = {
        "host": resource(
            "OS::Nova::Server", image="debian", flavor="m1.tiny", user_data_format="SOFTWARE_CONFIG"
        ),
        "script": resource("SoftwareConfig", group="script", config=body),
        "install": resource(
            "SoftwareDeployment", server={"get_resource": "host"}, config={"get_resource": "script"}
        ),
    }
    files = {"parts/kitchen.yaml": hot(resources), "scripts/tea.sh": SCRIPT}
    main = hot({"kitchen": resource("parts/kitchen.yaml")})
    stack_id = start(site, "tea", main, files=files, template_name="main.yaml")
    wait_for(site, "tea", "CREATE_FAILED")
    page.goto(f"/stacks/{stack_id}/")

    expect(page.locator("[data-stream=deploy_stderr]")).to_contain_text("5: brew_the_tea: not found")
    expect(page.locator(".cause .excerpt").first).to_contain_text("scripts/tea.sh:4")
    expect_accessible(page)
    follow(page.get_by_role("link", name="Fix it here"))
    expect(page.locator(".paint .current")).to_contain_text("brew_the_tea --strong")

    area = page.get_by_role("textbox", name="scripts/tea.sh")
    area.fill(SCRIPT.replace("brew_the_tea", "echo"))
    page.get_by_role("link", name="Preview").click()
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#summary")).to_contain_text("UPDATE_COMPLETE")
