"""Which of the user's files Locate and Inspect go by."""

import pytest

from orchweb.inspections.models import Copy
from orchweb.stacks import reports
from tests.heat.support import STACKS, places, recorded
from tests.web.forms.support import FilesPage, under
from tests.web.support import answer_to, client_of, stack_at, text_of, url_of

SHOP = {
    name: (STACKS / "shop" / name).read_text() for name in ("main.yaml", "parts/node.yaml", "parts/join.sh")
}
ENV = (STACKS / "shop/env.yaml").read_text()
REASON = recorded("shop")["stack"]["stack_status_reason"]


def mapping_to(template):
    return ENV.replace("parts/node.yaml", f"../{template}")


@pytest.fixture
def locating(member):
    return lambda files: FilesPage(client_of(member), "/locate/").attach(folder=under("shop", SHOP | files))


@pytest.fixture
def inspecting(member, heat, monkeypatch):
    monkeypatch.setenv("ORCHWEB_CLOUD_HOSTS", heat.root.removeprefix("http://"))

    def inspecting(files=None):
        form = FilesPage(client_of(member), "/inspect/")
        form.fields |= {"stack": heat.play("shop"), "endpoint": heat.url}
        return form.attach(folder=under("renamed", SHOP | files)) if files else form

    return inspecting


def warnings_of(response):
    return [
        place[1] for place in places(reports.report(stack_at(response), revealed=True)) if place[0] != "error"
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "other", ["parameters: {size: 1}", mapping_to("parts/node.yaml")], ids=["no map", "the same"]
)
def test_of_two_environments_locate_uses_one_that_the_reason_fits(locating, other):
    form = locating({"dev/env.yaml": other, "prod/env.yaml": mapping_to("parts/node.yaml")})

    page = text_of(form.send(reason=REASON))

    assert "Where it failed Followed from shop/main.yaml, with shop/" in page
    assert "parts/node.yaml:14" in page


def test_locate_asks_if_two_environments_lead_to_different_lines(locating):
    twin = {"parts/twin.yaml": SHOP["parts/node.yaml"], "dev/env.yaml": mapping_to("parts/twin.yaml")}
    form = locating(twin | {"prod/env.yaml": mapping_to("parts/node.yaml")})

    asked, chosen = form.send(reason=REASON), form.send(reason=REASON, environments="shop/dev/env.yaml")

    assert asked.status_code == 400
    assert "shop/dev/env.yaml leads to parts/twin.yaml:14; shop/prod/env.yaml leads to" in text_of(asked)
    assert "parts/twin.yaml:14" in text_of(chosen)


def test_locate_asks_if_the_order_of_environments_that_are_needed_together_decides(locating):
    def registry(type_name, template):
        return f"resource_registry: {{{type_name}: {template}}}"

    files = {
        "main.yaml": SHOP["main.yaml"].replace("Shop::Node", "Shop::Any"),
        "parts/twin.yaml": SHOP["parts/node.yaml"],
        "base.yaml": ENV.replace("Shop::Node: parts/node.yaml", "Shop::Any: Shop::Node"),
        "prod.yaml": registry("Shop::Node", "parts/node.yaml"),
        "stage.yaml": registry("Shop::Node", "parts/twin.yaml"),
    }

    asked = locating(files).send(reason=REASON, root="shop/main.yaml")

    assert asked.status_code == 400
    assert "shop/stage.yaml leads to parts/twin.yaml:14" in text_of(asked)
    assert "shop/base.yaml leads to parts/node.yaml:14" in text_of(asked)


def test_inspect_tells_environments_of_one_name_apart_by_what_was_deployed(inspecting):
    right = mapping_to("parts/node.yaml")
    files = {"dev/env.yaml": right.replace("north", "south"), "prod/env.yaml": right}

    assert stack_at(inspecting(files).send()).copy.checkout["environments"] == ["prod/env.yaml"]
    asked = inspecting(files | {"prod/env.yaml": right.replace("north", "west")}).send()
    asked = answer_to(asked)
    assert "may be any of renamed/dev/env.yaml, renamed/prod/env.yaml" in text_of(asked)


def test_inspecting_again_drops_a_checkout_unless_it_is_only_to_sign_in_again(inspecting):
    wrong = inspecting({"env.yaml": ENV.replace("north", "south")})
    first = wrong.send()
    assert warnings_of(first) == ["checkout-differs"]
    Copy.objects.filter(pk=stack_at(first).pk).update(problem="The token has expired.")
    assert "&amp;keep=on" in wrong.client.get(url_of(stack_at(first))).text

    assert warnings_of(inspecting().send(keep="on")) == ["checkout-differs"]
    assert warnings_of(inspecting().send()) == []
