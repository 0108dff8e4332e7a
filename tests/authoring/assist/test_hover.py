import pytest

from orchweb.authoring.assist.hover import Hovering
from tests.authoring.assist.support import SHOP, Desk, changed, pointing

NAMED = SHOP | {"orchweb.yaml": "roots: [{template: main.yaml, environments: [env.yaml]}]\n"}


def hover(folder, file, marked, files=NAMED):
    desk = Desk(folder, pointing(file, marked, files))
    found = Hovering(*desk.place).answer(desk.check().validations)
    return found and "\n".join(
        [found.title, *found.about, *(f"{it.caption}: {it.text}" for it in found.values)]
    )


@pytest.mark.parametrize(
    ("file", "marked", "said"),
    [
        (
            "main.yaml",
            "count: {get_param: co¦unt}",
            ["parameter count: number", "How many disks.", "Value: 3"],
        ),
        ("main.yaml", "co¦unt: {type", ["range: {min: 1}", "Value: 3"]),
        ("main.yaml", "co¦unt: {get_param", ["property count: integer", "made in place", "Value: 3"]),
        ("main.yaml", "[disks, si¦ze]", ["output size", "How large it is.", "Value: [1, 1, 1]"]),
        ("main.yaml", "gi¦b: {get_param: [sizes, large]}", ["The size in GiB.", "Value: 9"]),
        ("main.yaml", "Shop::¦Disk", ["parts/disk.yaml", "One disk.", "Parameters: gib, tier."]),
        ("main.yaml", "Resource¦Group", ["Required: resource_def.", "Attributes: refs"]),
        ("main.yaml", "condition: ma¦ny", ["condition many", "Value: true"]),
        ("main.yaml", "eq¦uals", ["function equals: [a, b]", "Value: false"]),
        ("main.yaml", "volume.sta¦tus", ["attribute status: of OS::Cinder::Volume", "Not known yet"]),
        ("main.yaml", "depends¦_on", ["must be complete"]),
        (
            "parts/disk.yaml",
            "size: {get_param: g¦ib}",
            ["Value in spare: 9", "Value in disks.0 and 2 more: 1"],
        ),
        ("env.yaml", "ti¦er", ["parameter tier: string", 'Value: "fast"']),
    ],
)
def test_a_name_shows_its_schema_and_its_value_in_the_root(tmp_path, file, marked, said):
    found = hover(tmp_path, file, marked)
    assert [part for part in said if part not in found] == [], found


@pytest.mark.parametrize("secret", ["correct-horse", "x"])
@pytest.mark.parametrize(
    "marked", ["pass¦word: {type", "get_param: pass¦word", "list¦_join", "val¦ue: {list"]
)
def test_a_hidden_value_and_what_is_made_of_it_stay_masked(tmp_path, marked, secret):
    found = hover(tmp_path, "main.yaml", marked, changed("main.yaml", "correct-horse", secret, NAMED))
    assert found.endswith("Value: ******")
    assert "horse" not in found


def test_a_value_that_only_a_child_hides_is_masked_in_its_parent(tmp_path):
    files = changed("parts/disk.yaml", "gib: {type: number", "gib: {hidden: true, type: number", NAMED)
    files = changed("main.yaml", "{get_param: [sizes, large]}", "{get_param: count}", files)
    assert hover(tmp_path, "main.yaml", "co¦unt: {type", files).endswith("Value: ******")
    assert '"gib": "******"' in hover(tmp_path, "main.yaml", "resource¦_def", files)


def test_a_short_piece_of_a_secret_property_is_masked_where_it_is_written(tmp_path):
    kept = "  kept: {type: OS::Barbican::Secret, properties: {payload: {get_attr: [login, value]}}}\noutputs:"
    files = changed("main.yaml", "outputs:", kept, NAMED)
    files = changed("main.yaml", "[admin, {get_param: password}]", "[q7, z]", files)
    assert hover(tmp_path, "main.yaml", "list¦_join", files).endswith("Value: ******")


def test_a_file_that_does_not_parse_still_shows_the_schema(tmp_path):
    files = changed("parts/disk.yaml", "{get_param: tier}", "{get_param: [", NAMED)
    found = hover(tmp_path, "parts/disk.yaml", "si¦ze: {get_param", files)
    assert found.startswith("property size: integer")
    assert "Value" not in found


def test_plain_text_shows_nothing(tmp_path):
    assert hover(tmp_path, "main.yaml", "ad¦min") is None
