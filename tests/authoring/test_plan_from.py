import pytest

from tests.support import hot, resource

MAIN = """\
heat_template_version: 2021-04-16
parameters:
  count: {type: number, default: 2}
  zone: {type: string, default: nova}
  extra: {type: boolean, default: true}
conditions:
  has_spare: {equals: [{get_param: extra}, true]}
resources:
  disks:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: count}
      resource_def:
        type: parts/disk.yaml
        properties: {zone: {get_param: zone}}
  spare: {type: OS::Cinder::Volume, condition: has_spare, properties: {size: 1}}
  net: {type: OS::Neutron::Net}
  subnet:
    type: OS::Neutron::Subnet
    properties:
      network: {get_resource: net}
      cidr: 10.1.0.0/24
  config:
    type: OS::Heat::SoftwareConfig
    properties: {config: {get_file: boot.sh}}
  mime:
    type: OS::Heat::MultipartMime
    properties: {parts: [config: {get_resource: config}]}
"""
DISK = """\
heat_template_version: 2021-04-16
parameters: {zone: {type: string}}
resources:
  volume:
    type: OS::Cinder::Volume
    properties:
      size: 1
      availability_zone: {get_param: zone}
"""
FILES = {"main.yaml": MAIN, "parts/disk.yaml": DISK, "boot.sh": "#!/bin/sh\necho one\n"}
VOLUMES = ("disks.0.volume", "disks.1.volume")
PLAN = ("plan", "--from", "HEAD", "-t")
SECRET = hot({"word": resource("RandomString", length=8)})


def losses(repository, *words):
    """By resource: the lines, of which a removed one is negative."""
    report = repository.report(*PLAN, *(words or ["main.yaml"]))
    assert report["status"] == "VALID"
    return {
        change["resource"]: [f"{at['file']}:{'-' * at['removed']}{at['line']}" for at in change["lines"]]
        for change in report["changes"]
        if change["destroys"]
    }


def actions(repository, *words):
    return {change["change"] for change in repository.report(*PLAN, *words)["changes"]}


@pytest.mark.parametrize(
    ("file", "old", "new", "lost", "line"),
    [
        ("main.yaml", "default: nova", "default: east", VOLUMES, "main.yaml:4"),
        ("main.yaml", "{zone: {get_param: zone}}", "{zone: east}", VOLUMES, "main.yaml:15"),
        ("parts/disk.yaml", "{get_param: zone}", "east", VOLUMES, "parts/disk.yaml:8"),
        ("parts/disk.yaml", "      availability_zone: {get_param: zone}", "", VOLUMES, "parts/disk.yaml:-8"),
        ("parts/disk.yaml", "  volume:", "  data:", VOLUMES, "parts/disk.yaml:-4"),
        ("main.yaml", "default: 2", "default: 1", ["disks.1", "disks.1.volume"], "main.yaml:3"),
        ("main.yaml", "default: true", "default: false", ["spare"], "main.yaml:5"),
        ("main.yaml", "extra}, true]", "extra}, false]", ["spare"], "main.yaml:7"),
        ("main.yaml", "OS::Cinder::Volume", "OS::Heat::None", ["spare"], "main.yaml:16"),
        ("main.yaml", "10.1.0.0", "10.2.0.0", ["subnet"], "main.yaml:22"),
        ("boot.sh", "one", "two", ["config", "mime"], "boot.sh:2"),
    ],
)
def test_each_loss_is_put_down_to_the_line_that_changed(repository, file, old, new, lost, line):
    repository.commit(FILES)
    repository.write({file: FILES[file].replace(old, new)})
    assert losses(repository) == {address: [line] for address in lost}


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("parameters: {zone: a}", "# Moved.\nparameters: {zone: b}", "env.yaml:2"),
        ("parameters: {zone: a}", "parameters: {}", "env.yaml:-1"),
        (None, "parameters: {zone: b}", "env.yaml:1"),
        ("{}", "parameters: {}\nparameter_defaults: {zone: b}", "env.yaml:2"),
    ],
)
def test_environments_are_as_they_were(repository, old, new, line):
    repository.commit(FILES | ({"env.yaml": old} if old else {}))
    repository.write({"env.yaml": new})
    assert losses(repository, "main.yaml", "-e", "env.yaml") == {address: [line] for address in VOLUMES}


def test_a_registry_that_chooses_another_template_is_to_blame(repository):
    files = {"main.yaml": hot({"part": resource("My::Part")}), "a.yaml": SECRET, "b.yaml": hot()}
    repository.commit(files | {"env.yaml": "resource_registry: {My::Part: a.yaml}"})
    repository.write({"env.yaml": "resource_registry: {My::Part: b.yaml}"})
    assert losses(repository, "main.yaml", "-e", "env.yaml") == {"part.word": ["env.yaml:1", "a.yaml:-3"]}


def test_the_project_file_is_as_it_was(repository):
    entry = "roots:\n- template: main.yaml\n  environments: [%s]\n  parameters: {count: %d}"
    repository.commit(
        FILES | {"old.yaml": "parameters: {extra: true}", "orchweb.yaml": entry % ("old.yaml", 2)}
    )
    repository.git("rm", "-q", "old.yaml")
    repository.write(
        {"new.yaml": "# New\n\nparameter_defaults: {extra: no}", "orchweb.yaml": entry % ("new.yaml", 1)}
    )
    shrunk = {address: ["orchweb.yaml:4"] for address in ("disks.1", "disks.1.volume")}
    assert losses(repository) == shrunk | {"spare": ["new.yaml:3"]}


def test_a_folder_that_has_moved_keeps_its_stack(repository):
    repository.commit({f"old/{name}": text for name, text in FILES.items()})
    (repository.folder / "old").rename(repository.folder / "new")
    assert actions(repository, "new/main.yaml") == {"keep"}
    repository.write({"new/parts/disk.yaml": DISK.replace("{get_param: zone}", "east")})
    assert losses(repository, "new/main.yaml") == {address: ["parts/disk.yaml:8"] for address in VOLUMES}


def test_a_renamed_child_destroys_nothing(repository):
    repository.commit(FILES)
    repository.git("mv", "parts/disk.yaml", "parts/volume.yaml")
    repository.write({"main.yaml": MAIN.replace("disk.yaml", "volume.yaml")})
    assert losses(repository) == {}


def test_a_new_root_is_all_additions(repository):
    repository.commit({"other.yaml": SECRET})
    repository.write(FILES)
    assert actions(repository, "main.yaml") == {"add"}


def test_a_deleted_root_is_all_deletions(repository):
    repository.commit({"app/main.yaml": MAIN, "app/parts/disk.yaml": DISK, "app/boot.sh": ""})
    repository.git("rm", "-rq", "app")
    assert actions(repository, "app/main.yaml", "-P", "count=3") == {"delete"}


def test_links_are_followed_as_they_were(repository, monkeypatch):
    repository.write({"v1/part.yaml": SECRET, "v2/part.yaml": SECRET.replace("8", "9")})
    repository.write({"app/main.yaml": hot({"part": resource("lib/part.yaml")})})
    (link := repository.folder / "app/lib").symlink_to("../v1")
    repository.commit({})
    monkeypatch.chdir("app")
    assert losses(repository) == {}
    link.unlink()
    link.symlink_to("../v2")
    assert losses(repository) == {"part.word": ["lib/part.yaml:6"]}


def test_a_submodule_is_read_at_the_commit_that_was_recorded(repository):
    inner = type(repository)(repository.folder / "lib")
    inner.commit({"part.yaml": SECRET})
    repository.commit({"main.yaml": hot({"part": resource("lib/part.yaml")})})
    inner.commit({"part.yaml": SECRET.replace("8", "9")})
    assert losses(repository) == {"part.word": ["lib/part.yaml:6"]}


def test_the_line_endings_of_a_checkout_are_no_change(repository):
    repository.commit(FILES | {".gitattributes": "* text eol=crlf"})
    (repository.folder / "boot.sh").unlink()
    repository.git("checkout", "boot.sh")
    assert b"\r\n" in (repository.folder / "boot.sh").read_bytes()
    assert actions(repository, "main.yaml") == {"keep"}


def test_an_ignored_environment_serves_both_sides(repository):
    repository.commit(FILES | {".gitignore": "local.yaml", "local.yaml": "parameters: {zone: east}"})
    report = repository.report(*PLAN, "main.yaml", "-e", "local.yaml")
    assert {change["change"] for change in report["changes"]} == {"keep"}
    assert [found["arguments"]["names"] for found in report["diagnostics"]] == [["local.yaml"]]


def test_a_parameter_with_no_value_is_taken_not_to_change(repository):
    rules = [{"length": {"min": 12}}, {"allowed_pattern": "[A-Z]+[a-z0-9]*"}]
    parameters = {"salt": {"type": "string", "hidden": True, "constraints": rules}}
    text = hot({"word": resource("RandomString", salt={"get_param": "salt"})}, parameters=parameters)
    repository.commit({"main.yaml": text})
    assert actions(repository, "main.yaml") == {"keep"}
    repository.write({"main.yaml": text.replace("hidden: true", "default: Anotherlongword")})
    [change] = repository.report(*PLAN, "main.yaml")["changes"]
    assert (change["change"], change["certain"]) == ("replace", False)


def test_secrets_of_both_sides_stay_masked(repository):
    parameters = {"salt": {"type": "string", "hidden": True, "default": "swordfish"}}
    text = hot({"word": resource("RandomString", salt={"get_param": "salt"})}, parameters=parameters)
    repository.commit({"main.yaml": text})
    repository.write({"main.yaml": text.replace("swordfish", "marlinfish")})
    printed = repository.run(*PLAN, "main.yaml", "--format", "markdown").output
    assert "! replace word" in printed
    assert "fish" not in printed


def test_markdown_names_lines_from_the_working_directory_and_keeps_text_as_text(repository):
    name = "``` @all <img src=x>"
    repository.commit({"app/main.yaml": hot({name: resource("RandomString")})})
    repository.write({"app/main.yaml": hot()})
    result = repository.run(*PLAN, "app/main.yaml", "--format", "markdown", "--fail-on", "destroy")
    assert f"````diff\n- delete  {name}" in result.stdout
    assert "by app/main.yaml:3 of the old files" in result.stdout
    assert result.exit_code == 1


def test_the_working_tree_and_the_repository_are_left_alone(repository):
    def everything():
        paths = (path for path in repository.folder.rglob("*") if path.is_file())
        return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in paths}

    repository.commit(FILES)
    repository.write({"boot.sh": "changed", "main.yaml": MAIN})
    before = everything()
    assert losses(repository)
    assert everything() == before


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--from", "nowhere", "-t", "main.yaml"], "has no commit nowhere"),
        (["--from", "--output=x", "-t", "main.yaml"], "has no commit --output=x"),
        (["--from", "", "-t", "main.yaml"], "has no commit"),
        (["--from", "HEAD", "-t", "absent.yaml"], "Cannot read absent.yaml"),
        (["--from", "HEAD", "-t", "main.yaml", "-e", "absent.yaml"], "Cannot read absent.yaml"),
        (["--from", "HEAD", "-t", "ignored.yaml"], "git ignores"),
        (["--from", "HEAD", "-t", "was-broken.yaml"], "nothing to compare with. was-broken.yaml:"),
        (["--from", "HEAD", "-t", "twice/main.yaml"], "Choose one with -e"),
        (["--from", "HEAD", "--heat-stack", "web", "-t", "main.yaml"], "either"),
    ],
)
def test_what_cannot_be_compared_is_refused(repository, words, complaint):
    twice = {"twice/main.yaml": SECRET, "twice/orchweb.yaml": "roots: [main.yaml, main.yaml]"}
    repository.commit(
        {"main.yaml": SECRET, "was-broken.yaml": f"{SECRET}]", ".gitignore": "ignored.yaml"} | twice
    )
    repository.write({"ignored.yaml": SECRET, "was-broken.yaml": SECRET})
    result = repository.run("plan", *words)
    assert (result.exit_code, result.stdout) == (2, "")
    assert complaint in result.stderr


def test_a_folder_outside_git_is_refused(repository):
    repository.write({"main.yaml": SECRET})
    assert "in no git repository" in repository.run(*PLAN, "main.yaml").stderr


UNSET = """\
heat_template_version: 2021-04-16
parameters:
  {parameters}
  word: {{type: string, hidden: true}}
resources:
  other: {{type: OS::Cinder::Volume, properties: {{size: 1, name: {{get_param: word}}}}}}
  {resource}
"""
VOLUME = "{type: OS::Cinder::Volume, properties: {size: 1, availability_zone: %s}}"


@pytest.mark.parametrize(
    ("parameters", "resource", "old", "new"),
    [
        ("a: {type: boolean}", "{condition: {get_param: a}, " + VOLUME[1:], "east", "west"),
        ("a: {type: boolean}", VOLUME % "{if: [{get_param: a}, %s, north]}", "east", "west"),
        ("a: {type: json}", VOLUME % "{get_param: [a, %s]}", "east", "west"),
        ("a: {type: string, constraints: [allowed_values: [x, z]]}", VOLUME, "{get_param: a}", "x"),
        (
            "a: {type: number}",
            "{type: OS::Heat::ResourceGroup, properties: {count: %s, resource_def: {type: OS::Heat::None}}}",
            "{get_param: a}",
            "1",
        ),
    ],
)
def test_a_made_up_value_that_could_hide_a_loss_is_asked_for(repository, parameters, resource, old, new):
    template = UNSET.format(parameters=parameters, resource=f"data: {resource}")
    repository.commit({"main.yaml": template % old})
    assert losses(repository) == {}
    repository.write({"main.yaml": template % new})

    result = repository.run(*PLAN, "main.yaml")

    assert result.exit_code == 2
    assert "depends on a, to which" in result.stderr


def test_a_made_up_value_that_decides_nothing_is_not_asked_for(repository):
    zone = VOLUME % "{list_join: ['-', [{get_param: a}, %s]]}"
    template = UNSET.format(parameters="a: {type: string}", resource=f"data: {zone}")
    repository.commit({"main.yaml": template % "east"})
    repository.write({"main.yaml": template % "west"})

    assert list(losses(repository)) == ["data"]
