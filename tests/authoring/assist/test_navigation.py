import pytest

from orchweb.authoring.assist.navigation import definitions, outline, references
from tests.authoring.assist.support import HEAD, SHOP, Desk, changed, pointing


def starts(desk, extents):
    return [desk.line_at(extent).partition(">")[0] for extent in extents]


@pytest.mark.parametrize(
    ("file", "marked", "found"),
    [
        ("main.yaml", "count: {get_param: co¦unt}", ["main.yaml: <count"]),
        ("main.yaml", "[dis¦ks]", ["main.yaml: <disks"]),
        ("main.yaml", "[ma¦ny,", ["main.yaml: <many"]),
        ("main.yaml", "parts/di¦sk.yaml", ["parts/disk.yaml: <"]),
        ("main.yaml", "Shop::¦Disk", ["parts/disk.yaml: <", "env.yaml: <Shop::Disk"]),
        ("main.yaml", "g¦ib: {get_param: [sizes, large]}", ["parts/disk.yaml: <gib"]),
        ("main.yaml", "resource.0.si¦ze", ["parts/disk.yaml: <size"]),
        ("main.yaml", "resource.vol¦ume.status", ["parts/disk.yaml: <volume"]),
        ("main.yaml", "OS::Heat::¦Value", []),
        ("env.yaml", "ti¦er", ["parts/disk.yaml: <tier"]),
        ("env.yaml", "vol¦ume", ["parts/disk.yaml: <volume"]),
        ("env.yaml", "parts/¦disk.yaml", ["parts/disk.yaml: <"]),
    ],
)
def test_a_definition_is_found_through_nesting_and_the_registry(tmp_path, file, marked, found):
    desk = Desk(tmp_path, pointing(file, marked))
    assert starts(desk, definitions(*desk.place)) == found


def test_a_template_that_wraps_a_type_gets_the_type_itself(tmp_path):
    files = {
        "main.yaml": f"{HEAD}resources: {{a: {{type: OS::Heat::Value, properties: {{value: 1}}}}}}\n",
        "wrap.yaml": HEAD + "parameters: {value: {type: json}}\nresources: {b: {type: OS::Heat::Value}}\n",
        "env.yaml": "resource_registry: {OS::Heat::Value: wrap.yaml}\n",
        "orchweb.yaml": "roots: [{template: main.yaml, environments: [env.yaml]}]\n",
    }
    outer, inner = (Desk(tmp_path, pointing(file, "::¦Value", files)) for file in ("main.yaml", "wrap.yaml"))
    assert definitions(*outer.place)[0].file == "wrap.yaml"
    assert definitions(*inner.place) == []


def test_the_references_of_an_output_are_in_its_parents(tmp_path):
    desk = Desk(tmp_path, pointing("parts/disk.yaml", "si¦ze: {value"))
    assert starts(desk, references(*desk.place, with_declarations=False)) == [
        "main.yaml: total: {value: {get_attr: [disks, <size",
        "main.yaml: by_name: {value: {get_attr: [disks, attributes, <size",
        "main.yaml: first: {value: {get_attr: [disks, resource.0.<size",
    ]


def test_the_references_of_a_template_are_the_types_that_lead_to_it(tmp_path):
    desk = Desk(tmp_path, pointing("parts/disk.yaml", "heat_¦template"))
    assert starts(desk, references(*desk.place)) == [
        "env.yaml: <Shop::Disk",
        "env.yaml: Shop::Disk: <parts/disk.yaml",
        "main.yaml: type: <parts/disk.yaml",
        "main.yaml: type: <Shop::Disk",
    ]


@pytest.mark.parametrize("files", [SHOP, changed("main.yaml", "[disks]", "[disks, {")])
def test_the_outline_lists_what_each_section_declares(tmp_path, files):
    library, file, _ = Desk(tmp_path, files).place
    sections = {heading.name: heading for heading in outline(library, file)}
    resources = sections["resources"].children
    assert [(found.name, found.detail) for found in resources] == [
        ("disks", "OS::Heat::ResourceGroup"),
        ("spare", "Shop::Disk"),
        ("login", "OS::Heat::Value"),
    ]
    assert files[file][resources[1].extent.start : resources[1].end].endswith("large]}")
    assert len(sections["outputs"].children) == 4
