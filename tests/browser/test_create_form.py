from playwright.sync_api import expect

from tests.browser.support import node
from tests.cli.support import write
from tests.support import hot, resource


def child(kind):
    return hot({"echo": resource(kind, value={"get_param": "word"})}, parameters={"word": {"type": "string"}})


def test_a_refused_folder_is_kept_and_mended_by_sending_one_file(page, tmp_path):
    files = {
        "main.yaml": hot({"child": resource("parts/child.yaml")}),
        "parts/child.yaml": child("Valeu"),
        "env.yaml": "parameter_defaults: {word: from-the-environment}",
        ".git/config": "",
    }
    page.get_by_role("link", name="New stack").click()
    page.get_by_label("Name", exact=True).fill("from-a-folder")
    page.get_by_label("Add a folder").set_input_files(write(tmp_path / "site", files))
    listed = page.locator(".files code")
    expect(listed).to_have_text(["env.yaml", "main.yaml", "parts/child.yaml"])
    page.get_by_role("button", name="Use as environment").click()
    page.get_by_role("button", name="Create stack").click()

    expect(page.locator(".cause")).to_contain_text("parts/child.yaml:7")
    expect(page.get_by_label("Name", exact=True)).to_have_value("from-a-folder")
    assert "400" in page.errors.pop()

    mended = write(tmp_path / "mended", {"child.yaml": child("Value"), "spare.txt": "x"})
    page.get_by_label("Add files").set_input_files(list(mended.iterdir()))
    page.get_by_role("button", name="Remove spare.txt").click()
    expect(listed).to_have_count(3)
    page.get_by_label("Name", exact=True).press("Enter")
    expect(page.locator("#summary")).to_contain_text("CREATE_COMPLETE")
    node(page, "child.echo").click()
    expect(page.locator("[data-key=properties]")).to_contain_text("from-the-environment")
