import re

from playwright.sync_api import expect

from tests.cli.support import write
from tests.support import hot, resource
from tests.system.browser.support import expect_accessible, expect_to_fit_a_phone, first_of, follow, node
from tests.web.forms.zips import zipped


def child(kind):
    return hot({"echo": resource(kind, value={"get_param": "word"})}, parameters={"word": {"type": "string"}})


def test_a_refused_folder_is_kept_and_mended_by_sending_one_file(page, tmp_path):
    files = {
        "main.yaml": hot({"child": resource("parts/child.yaml")}),
        "parts/child.yaml": child("Valeu"),
        "env.yaml": "parameter_defaults: {word: from-the-environment}",
        ".git/config": "",
    }
    held = []
    page.route("**/js/create.js", lambda route: held.append(route), times=1)
    page.goto("/stacks/new/", wait_until="commit")
    page.get_by_label("Name", exact=True).fill("from-a-folder")
    page.get_by_label("Add a folder").set_input_files(write(tmp_path / "site", files))
    first_of(held, page).continue_()  # As on a slow link, the script comes after the folder is chosen.
    listed = page.get_by_label("Attached files").locator("code")
    expect(listed).to_have_text(["site/env.yaml", "site/main.yaml", "site/parts/child.yaml"])
    page.get_by_role("button", name="Use as environment").click()
    follow(page.get_by_role("button", name="Create stack"))

    expect(page.get_by_text("The stack was not created")).to_be_visible()
    expect(page.locator(".cause")).to_contain_text("parts/child.yaml:7")
    expect(page.get_by_label("Name", exact=True)).to_have_value("from-a-folder")
    assert "400" in page.errors.pop()

    mended = write(tmp_path / "mended", {"child.yaml": child("Value"), "spare.txt": "x"})
    page.get_by_label("Add files").set_input_files(list(mended.iterdir()))
    page.get_by_role("button", name="Remove spare.txt").click()
    expect(listed).to_have_count(3)
    page.get_by_label("Name", exact=True).press("Enter")
    expect(page.locator("#summary")).to_contain_text("CREATE_COMPLETE")
    page.wait_for_load_state()
    node(page, "child.echo").click()
    expect(page.locator("[data-key=properties]")).to_contain_text("from-the-environment")


def drop(page, path):
    """As the desktop does it, which no event made by a script can."""
    session = page.context.new_cdp_session(page)
    for kind in ("dragEnter", "dragOver", "drop"):
        data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 220, "data": data})


def test_a_dropped_folder_becomes_a_form_and_a_graph_before_anything_is_built(page, tmp_path):
    parameters = {
        "size": {"type": "number", "label": "Size", "default": 1, "constraints": [{"range": {"max": 3}}]},
        "tier": {"type": "string", "label": "Tier", "constraints": [{"allowed_values": ["gold", "tin"]}]},
        "key": {"type": "string", "label": "Key", "hidden": True},
    }
    pool = resource("ResourceGroup", count={"get_param": "size"}, resource_def={"type": "parts/child.yaml"})
    outputs = {"tier": {"get_param": "tier"}, "words": {"get_attr": ["pool", "word"]}}
    word = hot(outputs={"word": {"get_param": "word"}}, parameters={"word": {"type": "string"}})
    groups = [{"label": "Plan", "parameters": ["tier", "size"]}]
    files = {
        "site.yaml": hot({"pool": pool}, outputs, parameters=parameters, parameter_groups=groups),
        "other.yaml": hot(),
        "parts/child.yaml": word,
        **{f"env/{name}.yaml": f"parameter_defaults: {{word: from-{name}}}" for name in "ab"},
    }
    page.goto("/")
    follow(page.get_by_role("link", name="New stack"))
    drop(page, write(tmp_path / "site", files))
    page.get_by_label("Root template").select_option("site/site.yaml")
    for name in "ab":
        page.get_by_label("Environments", exact=True).select_option(f"site/env/{name}.yaml")
    page.get_by_role("button", name="Earlier: site/env/b.yaml").click()
    expect(page.locator("#order code")).to_have_text(["site/env/b.yaml", "site/env/a.yaml"])
    expect(page.locator("#verdict")).to_contain_text("Still to be filled in: Tier, Key")

    plan = page.get_by_role("group", name="Plan")
    plan.get_by_label("Size").fill("4")
    expect(plan.get_by_label("Size")).to_have_accessible_description(re.compile("must be at most 3"))
    expect_accessible(page)
    plan.get_by_label("Size").fill("2")
    plan.get_by_label("Tier").select_option("gold")
    page.get_by_label("Key", exact=True).fill("hunter2")
    expect(page.locator("#verdict")).to_contain_text("Ready to build 3 resources")
    expect(node(page, "pool.1")).to_be_visible()
    page.locator("#planned-graph [data-fold]").first.click()
    expect(node(page, "pool.1")).to_have_count(0)
    expect_to_fit_a_phone(page)

    page.get_by_label("Name", exact=True).fill("dropped")
    page.get_by_role("button", name="Create stack").click()
    expect(page.locator("[data-key=outputs]")).to_contain_text(
        re.compile('gold.*"from-a", "from-a"', re.DOTALL)
    )


def test_a_dropped_zip_is_unpacked_unless_a_path_escapes(page, tmp_path):
    (good := tmp_path / "good.zip").write_bytes(zipped({"site/main.yaml": hot({"one": resource("None")})}))
    (bad := tmp_path / "bad.zip").write_bytes(zipped({"../main.yaml": ""}))
    page.goto("/stacks/new/")
    drop(page, bad)
    expect(page.locator("#attachments")).to_contain_text(
        "bad.zip is refused, because '../main.yaml' leads outside"
    )
    drop(page, good)
    expect(node(page, "one")).to_be_visible()


def test_a_namesake_is_asked_about_and_the_form_outlasts_a_reload_back_and_its_session(page, tmp_path):
    parameters = {"word": {"type": "string"}, "key": {"type": "string", "label": "Key", "hidden": True}}
    files = {
        "main.yaml": hot(outputs={"word": {"get_param": "word"}}, parameters=parameters),
        **{f"envs/{name}/env.yaml": f"parameters: {{word: {name}}}" for name in ("prod", "stage")},
    }
    site = write(tmp_path / "site", files)
    (site / "broken-link").symlink_to("nowhere")
    with (site / "disk.img").open("wb") as image:
        image.truncate(1 << 31)
    page.goto("/stacks/new/")
    drop(page, site)
    expect(page.get_by_label("Files that were left out")).to_contain_text("site/disk.img is 2.0")
    stage = page.get_by_label("Attached files").get_by_role("listitem").filter(has_text="stage")
    stage.get_by_role("button", name="Use as environment").click()
    expect(stage.get_by_role("button", name="Environment", pressed=True)).to_be_in_viewport()

    drop(page, write(tmp_path / "edited", {"env.yaml": "parameters: {word: edited}"}) / "env.yaml")
    expect(page.locator("#verdict")).to_contain_text("Not ready")
    expect_accessible(page)
    page.get_by_role("button", name="Replace site/envs/stage/env.yaml").click()
    expect(page.locator(".change")).to_contain_text("Replaced site/envs/stage/env.yaml")
    page.get_by_role("button", name="Remove site/envs/stage/env.yaml").click()
    expect(page.locator("#order code")).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#order code")).to_have_text("site/envs/stage/env.yaml")

    page.get_by_label("Key", exact=True).fill("made-up-otter")
    page.get_by_label("Time limit").fill("7")
    expect(page.locator("#saved")).to_have_text("Saved for later")
    page.reload()
    follow(page.get_by_role("link", name="Cancel"))
    page.go_back()
    expect(page.get_by_label("Key", exact=True)).to_have_value("made-up-otter")
    expect(page.locator("#verdict")).to_contain_text("Ready to build")
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0

    cookies = page.context.cookies()
    page.context.clear_cookies(name="sessionid")
    page.get_by_label("Name", exact=True).fill("outlasting")
    expect(page.get_by_role("link", name="Sign in again in a new tab")).to_be_in_viewport()
    page.context.add_cookies(cookies)
    page.get_by_role("button", name="Create stack").click()
    expect(page.locator("[data-key=outputs]")).to_contain_text("edited")

    page.go_back()
    expect(page.get_by_label("Time limit")).to_have_value("7")
    expect(page.get_by_label("Key", exact=True)).to_have_value("")
