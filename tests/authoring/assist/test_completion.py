import pytest

from orchweb.authoring.assist.completion import complete
from tests.authoring.assist.support import CURSOR, SHOP, Desk, changed, pointing

LOGIN = '      value: {list_join: [":", [admin, {get_param: password}]]}'
SIZE = "      size: {get_param: gib}"


def offers(folder, files):
    return {item.candidate.name: item for item in complete(*Desk(folder, files).place).items}


@pytest.mark.parametrize(
    ("typed", "some", "none"),
    [
        ("{get_param: ¦", {"count", "sizes", "OS::stack_name"}, {"disks", "gib"}),
        ("{get_param: ¦}", {"count"}, {"disks"}),
        ('{get_param: "co¦', {"count"}, {"disks"}),
        ("{get_param: [sizes, ¦", {"small", "large"}, {"count"}),
        ("\n        get_resource: ¦", {"disks", "spare"}, {"count"}),
        ("{get_attr: [¦", {"disks", "spare"}, {"count"}),
        ("{get_attr: [spare, ¦]}", {"size"}, {"refs"}),
        ("{get_attr: [disks, ¦", {"size", "refs"}, {"status"}),
        ("{get_attr: [disks, attributes, ¦", {"size"}, {"refs"}),
        ("{get_attr: [spare, resource.¦", {"volume"}, {"size"}),
        ("{get_attr: [disks, resource.0.resource.volume.¦", {"status"}, {"volume"}),
        ("\n        get_attr:\n        - spare\n        - ¦", {"size"}, {"disks"}),
        ("{list_join: [a, [\n          b,\n          {get_param: ¦", {"count"}, {"disks"}),
        ("{if: [¦", {"many", "equals"}, {"count"}),
        ("{str_replace: {¦", {"template", "params"}, {"count"}),
        ("{¦", {"get_param", "if"}, {"equals", "Fn::Join"}),
        ("get¦", {"get_param"}, {"equals"}),
        ("\n        str_¦", {"str_replace"}, {"equals"}),
        ("{get_file: ¦", {"env.yaml"}, {"count"}),
    ],
)
def test_a_half_typed_call_is_offered_its_arguments(tmp_path, typed, some, none):
    found = offers(tmp_path, changed("main.yaml", LOGIN, f"      value: {typed}")).keys()
    assert some <= found
    assert not none & found


@pytest.mark.parametrize(
    ("file", "old", "new", "some", "none"),
    [
        ("main.yaml", "OS::Heat::Value", "OS::Nova::¦", {"OS::Nova::Server", "OS::Zaqar::Queue"}, {"size"}),
        ("main.yaml", "OS::Heat::Value", "¦", {"Shop::Disk", "parts/disk.yaml"}, {"main.yaml", "env.yaml"}),
        ("main.yaml", "          gib:", "          ¦\n          gib:", {"tier"}, {"gib", "get_param"}),
        ("main.yaml", "      gib: {get_param: [sizes, large]}", "      ¦", {"gib", "tier"}, {"size"}),
        ("main.yaml", "gib: {get_param: [sizes, large]}", "tier: ¦", {"slow", "fast"}, {"gib"}),
        ("main.yaml", "    condition: many", "    co¦", {"condition", "metadata"}, {"type"}),
        ("main.yaml", "[disks]", "[disks, ¦", {"login"}, {"count"}),
        ("main.yaml", "{type: json", "{type: ¦", {"json", "number"}, {"OS::Nova::Server"}),
        ("main.yaml", "2021-04-16", "¦", {"wallaby"}, set()),
        ("parts/disk.yaml", SIZE, f"      vol¦\n{SIZE}", {"volume_type"}, {"size", "flavor"}),
        ("parts/disk.yaml", SIZE, f"{SIZE}\n      read_only: ¦", {"true"}, {"size"}),
        ("env.yaml", "  count: 3", "  ¦", {"count", "sizes"}, {"tier"}),
        ("env.yaml", "  tier: fast", "  tier: fast\n  g¦", {"gib", "count"}, {"tier"}),
        ("env.yaml", "tier: fast", "tier: ¦", {"slow"}, {"gib"}),
        ("env.yaml", "Disk: parts/disk.yaml", "Disk: ¦", {"parts/disk.yaml", "OS::Heat::None"}, set()),
        ("env.yaml", "actions: replace", "actions: ¦", {"update"}, set()),
    ],
)
def test_types_keys_and_values_are_offered(tmp_path, file, old, new, some, none):
    found = offers(tmp_path, changed(file, old, new)).keys()
    assert some <= found
    assert not none & found


def test_a_nested_property_is_offered_its_own_keys(tmp_path):
    server = "OS::Nova::Server\n    properties:\n      networks:\n        - fixed_ip: x\n          ¦"
    found = offers(tmp_path, changed("main.yaml", f"OS::Heat::Value\n    properties:\n{LOGIN}", server))
    assert "port" in found
    assert not {"flavor", "fixed_ip"} & found.keys()


def test_mistakes_elsewhere_cost_only_their_own_lines(tmp_path):
    files = changed("main.yaml", "default: 2,", 'default: "2,')
    files = changed("main.yaml", "    condition: many", "\tcondition many: : [", files)
    files = changed("parts/disk.yaml", "{get_param: tier}", "{get_param: [", files)
    assert "size" in offers(tmp_path, changed("main.yaml", "[disks, size]", "[disks, ¦", files))
    assert {"count", "sizes"} <= offers(
        tmp_path, changed("main.yaml", LOGIN, "      value: {get_param: ¦", files)
    ).keys()


def test_an_old_version_is_offered_only_what_it_has(tmp_path):
    files = changed("main.yaml", "2021-04-16", "2015-04-30", changed("main.yaml", LOGIN, "      value: {¦"))
    assert offers(tmp_path, files).keys() & {"repeat", "if", "str_split"} == {"repeat"}


@pytest.mark.parametrize("typed", ["a # ¦", "|\n        get¦", "a\n        b¦"])
def test_nothing_is_offered_in_a_comment_or_a_long_text(tmp_path, typed):
    assert offers(tmp_path, changed("main.yaml", LOGIN, f"      value: {typed}")) == {}


@pytest.mark.parametrize(
    ("typed", "name", "result"),
    [
        ("vol¦", "volume_type", "volume_type: "),
        ("vol¦ume_typ: fast", "volume_type", "volume_type: fast"),
        ("size: get¦", "get_param", "size: {get_param: }"),
        ("size: {get_param: 'g¦x'}", "gib", "size: {get_param: 'gib'}"),
        ("size: {get_param: ¦}", "yes", 'size: {get_param: "yes"}'),
        ("size: {get_param: OS::st¦}", "OS::stack_id", "size: {get_param: OS::stack_id}"),
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_choice_replaces_the_word_that_is_being_typed(tmp_path, typed, name, result, saved):
    files = changed("parts/disk.yaml", "size: {get_param: gib}", typed)
    files = changed("parts/disk.yaml", "  tier:", '  "yes": {type: string} # 🙂\n  tier:', files)
    desk = Desk(tmp_path, {file: saved(text) for file, text in files.items()})
    found, text = complete(*desk.place), desk.files[desk.file]
    [item] = (item for item in found.items if item.candidate.name == name)
    edited = text[: found.extent.start] + item.text + item.closer + text[found.extent.end :]
    assert edited == saved(files[desk.file].replace(typed, result))


def test_required_properties_come_first(tmp_path):
    files = changed(
        "main.yaml", "      count: {get_param: count}\n      resource_def:", "      ¦\n      other:"
    )
    assert next(iter(offers(tmp_path, files))) == "resource_def"


def test_a_script_is_offered_to_get_file(tmp_path):
    files = changed("parts/disk.yaml", "{get_param: tier}", "{get_file: ¦}") | {"parts/bin/run.sh": ""}
    assert {"bin/run.sh", "../env.yaml"} <= offers(tmp_path, files).keys()


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("¦", "expect"),
        ("parameters: {¦", "count"),
        ("fail: [spare.¦", "volume"),
        ("expect: {outputs: {¦", "total"),
    ],
)
def test_a_test_file_is_offered_its_templates_names(tmp_path, typed, name):
    test = f"template: main.yaml\nruns:\n  - name: a\n    {typed}\n"
    assert name in offers(tmp_path, SHOP | {"main.test.yaml": test})


def test_an_empty_file_is_offered_a_version(tmp_path):
    assert "heat_template_version" in offers(tmp_path, SHOP | {"new.yaml": CURSOR})


def test_a_hidden_parameter_does_not_list_its_choices(tmp_path):
    files = changed("parts/disk.yaml", "default: slow,", "hidden: true,", pointing("env.yaml", "tier: ¦"))
    assert offers(tmp_path, files) == {}
