import ntpath
import socket
import sys
from pathlib import PureWindowsPath
from types import SimpleNamespace

import pygls.uris
import pytest

from orchweb.cli.lsp import server
from tests.authoring.assist.support import HEAD, SHOP, save
from tests.cli.lsp.support import Client
from tests.support import PATIENCE

DISK = SHOP["parts/disk.yaml"]
MODERN = {
    "textDocument": {
        "completion": {"completionItem": {"snippetSupport": True}},
        "hover": {"contentFormat": ["markdown"]},
    },
    "workspace": {"workspaceEdit": {"documentChanges": True}},
}
WITHOUT_POSIX = (
    "import sys, asyncio, subprocess, shutil, tempfile;"
    "sys.modules.update(dict.fromkeys(['django', 'fcntl', 'resource', 'pwd', 'grp', 'termios']));"
    "from orchweb.cli.main import main; main(['lsp'])"
)


@pytest.fixture(scope="module")
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.setblocking(False)
        yield listening


@pytest.fixture(scope="module")
def client():
    """It has no workspace, so each test's folder is a project of its own."""
    with Client(
        None, MODERN, (sys.executable, "-c", WITHOUT_POSIX), ORCHWEB_TEMPLATE_HOSTS="127.0.0.1"
    ) as client:
        yield client
        assert client.request("shutdown") is None
        client.notify("exit")
        assert client.process.wait(PATIENCE) == 0


@pytest.fixture
def uri(tmp_path):
    save(tmp_path, SHOP | {"orchweb.yaml": "roots: [{template: main.yaml, environments: [env.yaml]}]\n"})
    return lambda name: (tmp_path / name).as_uri()


def span(found):
    start, end = found["range"]["start"], found["range"]["end"]
    return start["line"], start["character"], end["character"]


def test_an_unsaved_child_breaks_its_parent_until_it_is_closed(client, uri):
    disk, main = uri("parts/disk.yaml"), uri("main.yaml")
    assert client.diagnostics(disk, client.open(disk, DISK)) == []
    client.change(disk, DISK.replace("gib", "gigs"))
    assert "parameter gigs" in client.diagnostics(main)[0]["message"]
    client.notify("textDocument/didClose", textDocument={"uri": disk})
    assert client.diagnostics(main, codes=[]) == []


def test_a_value_from_the_root_is_refused_in_the_child_and_traced(client, uri):
    client.open(uri("main.yaml"), SHOP["main.yaml"].replace("large: 9", "large: 0"))
    [found] = client.diagnostics(uri("parts/disk.yaml"), codes=["constraint"])
    assert span(found) == (9, 6, 10)
    assert uri("main.yaml") in {place["location"]["uri"] for place in found["relatedInformation"]}


def test_files_that_change_come_and_go_on_the_disk_are_noticed_untold(client, uri, tmp_path):
    main = uri("main.yaml")
    client.open(main, SHOP["main.yaml"].replace("parts/disk.yaml", "new/disk.yaml"))
    client.diagnostics(main, codes=["missing-file"])
    save(tmp_path, {"new/disk.yaml": DISK})
    client.diagnostics(main, codes=[])
    save(tmp_path, {"new/disk.yaml": DISK.replace("name:", "nme:")})
    assert "name" in client.diagnostics(uri("new/disk.yaml"), codes=["unknown-property"])[0]["message"]


def test_a_parent_that_is_opened_later_sees_its_childs_unsaved_text_through_a_link(client, tmp_path):
    main = f"{HEAD}resources: {{a: {{type: link/disk.yaml, properties: {{gib: 1}}}}}}"
    save(tmp_path, {"main.yaml": main, "parts/disk.yaml": DISK})
    (tmp_path / "link").symlink_to("parts")
    client.open((tmp_path / "parts/disk.yaml").as_uri(), DISK.replace("default: slow, ", ""))
    client.open(where := (tmp_path / "main.yaml").as_uri(), main)
    assert "tier" in client.diagnostics(where, codes=["missing-property"])[0]["message"]


def test_positions_count_in_utf_16_whatever_the_line_ends_and_the_spelling_of_the_uri(client, uri):
    spelt = uri("parts/disk.yaml").replace("disk.yaml", "%64isk.yaml")
    line = "  v: {type: OS::Cinder::Volume, properties: {name: 🙂🙂, sise: {get_param: gib}}}"
    text = DISK.replace("resources:", f"resources:\n{line}").replace("One disk.", '"One\u2028  disk."')
    [found] = client.diagnostics(spelt, client.open(spelt, text.replace("\n", "\r\n")))
    start = line.index("sise") + 2
    assert span(found) == (6, start, start + 4)
    context = {"diagnostics": []}
    [fix] = client.request(
        "textDocument/codeAction", textDocument={"uri": spelt}, range=found["range"], context=context
    )
    [changes] = fix["edit"]["documentChanges"]
    assert changes["textDocument"]["uri"] == spelt
    assert changes["edits"] == [{"range": found["range"], "newText": "size"}]
    assert span(client.ask("hover", spelt, 6, start + 19)) == (6, start + 18, start + 21)
    assert span(client.ask("completion", spelt, 6, start + 2)["items"][0]["textEdit"]) == span(found)


def test_a_drive_letter_may_be_escaped(monkeypatch):
    monkeypatch.setattr(pygls.uris, "IS_WIN", True)
    monkeypatch.setattr(server, "os", SimpleNamespace(path=ntpath))
    monkeypatch.setattr(server, "Path", PureWindowsPath)
    paths = set(map(server.path_of_uri, ("file:///c%3A/a%20b/x", "file:///C:/a%20b/y/../x")))
    assert paths == {PureWindowsPath(r"C:\a b\x")}


def test_no_url_is_fetched_even_from_a_host_that_is_allowed(client, uri, listener):
    url, main = f"http://127.0.0.1:{listener.getsockname()[1]}/disk.yaml", uri("main.yaml")
    [found] = client.diagnostics(main, client.open(main, SHOP["main.yaml"].replace("parts/disk.yaml", url)))
    assert found["severity"] == 3
    assert client.ask("definition", main, 15, 20) == []
    with pytest.raises(BlockingIOError):
        listener.accept()


@pytest.mark.parametrize(
    ("name", "text", "codes"),
    [
        ("lone.yaml", f"{HEAD}outputs: {{a: {{value: {{get_resource: b}}}}}}", ["unknown-resource"]),
        ("loose.yaml", "parameter_defaults: {}\nresource_registry: {A::B: gone.yaml}", ["missing-file"]),
        ("orchweb.yaml", "roots: [gone.yaml]", ["missing-file"]),
        ("a.test.yaml", "template: main.yaml\nruns: [{expct: {}}]", ["unknown-key"]),
        ("compose.yaml", "services: {web: [", []),
        ("untitled:Untitled-1", f"{HEAD}resourses: {{}}", ["unknown-key"]),
    ],
)
def test_a_file_with_no_root_is_checked_for_what_it_is(client, uri, name, text, codes):
    where = name if ":" in name else uri(name)
    assert [found["code"] for found in client.diagnostics(where, client.open(where, text))] == codes


def test_a_hover_keeps_the_users_text_as_text_and_has_the_unsaved_value(client, uri):
    text = SHOP["main.yaml"].replace("How many disks.", '"![x](http://127.0.0.1/x) ``` <b>"')
    client.open(uri("main.yaml"), text)
    client.open(uri("env.yaml"), SHOP["env.yaml"].replace("3", "4"))
    said = client.ask("hover", uri("main.yaml"), 4, 3)["contents"]["value"]
    assert "````text\n![x](http://127.0.0.1/x) ``` <b>\n````" in said
    assert said.endswith("```text\n4\n```")


def test_a_typed_space_offers_names_and_no_functions(client, uri):
    client.open(disk := uri("parts/disk.yaml"), DISK.replace("size: {get_param: gib}", "size: {get_param: "))
    context = {"triggerKind": 2, "triggerCharacter": " "}
    assert client.ask("completion", disk, 9, 24, context=context)["items"][0]["label"] == "gib"
    client.change(disk, DISK.replace("size: {get_param: gib}", "size: "))
    assert client.ask("completion", disk, 9, 12, context=context)["items"] == []
    snippets = {item["textEdit"]["newText"] for item in client.ask("completion", disk, 9, 12)["items"]}
    assert "{get_param: $0\\}" in snippets


def test_a_rename_edits_files_that_are_not_open_or_says_why_not(client, uri, tmp_path):
    registry = "resource_registry: {Shop::Disk: parts/disk.yaml}"
    save(tmp_path, {"env.yaml": f"\ufeffparameter_defaults: {{tier: fast}}\r\n{registry}"})
    version = client.open(disk := uri("parts/disk.yaml"), DISK)
    changes = client.ask("rename", disk, 4, 3, newName="speed")["documentChanges"]
    assert [(change["textDocument"], span(change["edits"][0])) for change in changes] == [
        ({"uri": uri("env.yaml"), "version": None}, (0, 21, 25)),
        ({"uri": disk, "version": version}, (4, 2, 6)),
    ]
    assert "has a meaning there already" in client.ask("rename", disk, 4, 3, newName="gib")["message"]
    client.ask("rename", disk, 6, 3, newName="store")
    assert "--move" in client.told[-1]


def test_an_editor_with_no_hierarchy_gets_a_flat_outline(client, uri):
    client.open(disk := uri("parts/disk.yaml"), DISK)
    symbols = client.request("textDocument/documentSymbol", textDocument={"uri": disk})
    assert ("volume", "resources") in {(found["name"], found.get("containerName")) for found in symbols}


def test_a_child_in_another_project_counts_as_typed_and_is_renamed_only_from_its_parent(client, tmp_path):
    text = f"{HEAD}resources: {{a: {{type: ../lib/disk.yaml, properties: {{gib: 0}}}}}}"
    save(tmp_path, {"app/main.yaml": text, "lib/disk.yaml": DISK})
    main, disk = ((tmp_path / name).as_uri() for name in ("app/main.yaml", "lib/disk.yaml"))
    client.open(disk, f"# Not saved.\n{DISK}")
    client.open(main, text)
    assert span(client.diagnostics(disk, codes=["constraint"])[0]) == (10, 6, 10)
    changes = client.ask("rename", main, 1, 54, newName="large")["documentChanges"]
    first_lines = {change["textDocument"]["uri"]: span(change["edits"][0])[0] for change in changes}
    assert first_lines == {disk: 4, main: 1}
    assert "main.yaml may use it" in client.ask("rename", disk, 4, 3, newName="large")["message"]
    client.change(disk, DISK.replace("gib", "gigs"))
    assert "gigs" in client.diagnostics(main, codes=["unknown-property", "missing-property"])[1]["message"]
    client.diagnostics(disk, codes=[])


def test_a_parent_is_noticed_in_a_folder_that_held_no_template(client, tmp_path):
    save(tmp_path, {"disk.yaml": DISK})
    (tmp_path / "stacks/live").mkdir(parents=True)
    client.diagnostics(disk := (tmp_path / "disk.yaml").as_uri(), client.open(disk, DISK))
    parent = f"{HEAD}resources: {{a: {{type: ../../disk.yaml, properties: {{gib: 0}}}}}}"
    save(tmp_path, {"stacks/live/main.yaml": parent})
    client.diagnostics(disk, codes=["constraint"])
    (tmp_path / "stacks/live/main.yaml").unlink()
    assert client.diagnostics(disk, codes=[]) == []


def test_a_hint_about_the_disk_follows_the_disk(client, tmp_path):
    text = f"{HEAD}outputs: {{a: {{value: {{get_file: boot-script.sh}}}}}}"
    save(tmp_path, {"main.yaml": text, "boot-scripts.sh": "", "other.yaml": HEAD})
    [found] = client.diagnostics(main := (tmp_path / "main.yaml").as_uri(), client.open(main, text))
    assert "boot-scripts.sh" in found["message"]
    (tmp_path / "boot-scripts.sh").unlink()
    [found] = client.diagnostics(main, client.change(main, text))
    assert "boot-scripts.sh" not in found["message"]
