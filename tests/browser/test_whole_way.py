from playwright.sync_api import expect

from tests.browser.support import expect_accessible, follow, launch, node


def test_from_a_red_node_to_a_complete_stack(page):
    launch(page, "message-queue")
    expect(page.locator("#summary")).to_contain_text("CREATE_FAILED")
    expect(page.locator(".cause")).to_contain_text("port 9100 is reserved for node-exporter")

    follow(page.get_by_role("link", name="Fix it here"))
    expect(page.locator(".paint .current")).to_contain_text("install:")
    page.go_back()

    page.locator(".cause").get_by_role("link", name="queue.brokers.1.install").first.click()
    page.locator("a.traceable", has_text="input_values").click()
    origin = page.locator(".lineage .step", has_text="default: 9099").last
    origin.get_by_role("link", name="Change it here").click()

    expect(page.locator(".paint .current")).to_contain_text("default: 9099")
    for press in ("End", "Control+Backspace"):
        page.keyboard.press(press)
    page.keyboard.type("92OO")
    expect(page.locator("#problems")).to_contain_text("must be a number")
    page.get_by_role("link", name="Parameters").click()
    expect(page.locator(".parameter", has_text="base_port").last).to_contain_text("must be a number")
    expect_accessible(page)
    follow(page.locator(".sources").get_by_role("link", name="main.yaml"))
    area = page.get_by_role("textbox", name="main.yaml")
    area.fill(area.input_value().replace("92OO", "9200"))
    page.get_by_role("link", name="Preview").click()

    expect(node(page, "queue.brokers.1.install")).to_contain_class("look-replace")
    expect(page.locator("#difference .added")).to_have_text("+ default: 9200")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#summary")).to_contain_text("UPDATE_COMPLETE")
    expect(page.locator("[data-key=outputs]")).to_contain_text(":9202")
