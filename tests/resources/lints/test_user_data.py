from textwrap import indent

import pytest

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.plan.validate import validate
from tests.hot import support
from tests.resources.lints.support import (
    check,
    codes,
    group,
    hidden,
    param,
    ref,
    resource,
    server,
    shown,
    text_of,
)

BROKEN = "#cloud-config\nruncmd:\n  - echo $word\npackages: [git\nusers: []\n"
FROM_FILE = {"get_file": "boot.txt"}


def with_file(text, resources, parameters=None, **children):
    files = {"main.yaml": text_of(resources, parameters)} | {
        f"{name}.yaml": child for name, child in children.items()
    }
    templates = {name: support.template(written) for name, written in files.items()}
    return validate(Blueprint(templates | {"boot.txt": text}, "main.yaml")).diagnostics


def raw(user_data, **options):
    return server(user_data_format="RAW", user_data=user_data, **options)


def filled(text, value):
    return {"str_replace": {"template": text, "params": {"$word": value}}}


def cloud_config(**settings):
    return resource("Heat::CloudConfig", cloud_config=settings)


def message(*parts):
    return resource(
        "Heat::MultipartMime", parts=[part if "config" in part else {"config": part} for part in parts]
    )


@pytest.mark.parametrize(
    "resources",
    [
        {"web": raw(FROM_FILE), "db": raw(FROM_FILE)},
        {"web": raw(filled(FROM_FILE, "two\n  - lines"))},
        {"net": resource("Neutron::Net"), "web": raw(filled(FROM_FILE, ref("net")))},
        {"web": group(raw(FROM_FILE), 20)},
        {"web": raw(FROM_FILE, condition=param("on"))},
        {"boot": resource("Heat::SoftwareConfig", config=FROM_FILE), "web": raw(ref("boot"))},
        {"boot": message(FROM_FILE)},
        {"web": resource("host.yaml", data=FROM_FILE)},
    ],
)
def test_a_cloud_config_that_is_not_yaml_is_told_once_at_its_own_line(resources):
    [found] = with_file(BROKEN, resources, host=text_of({"vm": raw(param("data"))}, {"data": "string"}))
    assert (found.code, found.file, found.line) == ("bad-cloud-config", "boot.txt", 4)
    assert found.snippet == "packages: [git"


def test_a_cloud_config_in_the_template_is_told_at_its_line_there():
    head = "resources:\n  boot:\n    type: OS::Heat::SoftwareConfig\n    properties:\n      config: |\n"
    [found] = support.check(head + indent(BROKEN, " " * 8))
    assert (found.file, found.line) == ("main.yaml", 9)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#cloud-config\nruncmd:\n\t- date\n", ["bad-cloud-config"]),
        ("#cloud-config\nruncmd:\n  - *.sh\n", ["bad-cloud-config"]),
        ("#cloud-config\napt-get update\n", ["bad-cloud-config"]),
        ("#cloud-config\nruncmd: [a]\nruncmd: [b]\n", ["duplicate-key"]),
        ("# cloud-config\nruncmd: [a]\n", ["user-data-ignored"]),
        ("#cloud-config\n", []),
        ("#cloud-config\nkey: $word\nlist: [$word]\n", []),
        ("#cloud-config\nruncmd:\n  - date\n$word\n", []),
        ("#cloud-config\nusers:\n  - name: a\n    $word\n", []),
        ("#cloud-config\na: &one [1]\nb: *one\n", []),
        ("#cloud-config\na: " + "[" * 20_000, []),
        ("#cloud-config\na: !!bool maybe\n", []),
        ("#cloud-config\na: !!timestamp soon\n", []),
        ("#cloud-config\na: !!int ''\n", []),
        ("#cloud-config-archive\n- content: x\n", []),
        ("## template: jinja\n#cloud-config\n{% if x %}\n", []),
        ("#!/bin/sh\necho [\n", []),
    ],
    ids=lambda value: str(value)[:50],
)
def test_only_what_cloud_init_cannot_read_is_reported(text, expected):
    user_data = filled(FROM_FILE, param("open")) if "$word" in text else FROM_FILE
    assert [found.code for found in with_file(text, {"web": raw(user_data)}, {"open": "string"})] == expected


@pytest.mark.parametrize(
    ("resources", "parameters"),
    [
        ({"web": raw(param("data"))}, {"data": hidden("#cloud-config\nkey: *sesame42\n")}),
        ({"web": raw(filled("#cloud-config\nkey: $word\n", param("data")))}, {"data": hidden("*sesame42")}),
        ({"web": resource("host.yaml", data=FROM_FILE)}, {}),
    ],
)
def test_a_hidden_cloud_config_stays_hidden(resources, parameters):
    child = text_of({"vm": raw(param("data"))}, {"data": {"type": "string", "hidden": True}})
    found = with_file("#cloud-config\nkey: *sesame42\nother: 1\n", resources, parameters, host=child)
    assert [diagnostic.code for diagnostic in found] == ["bad-cloud-config"]
    assert "sesame" not in shown(found)


@pytest.mark.parametrize(
    ("user_data", "is_ignored"),
    [
        (ref("boot"), True),
        ("#cloud-config\nruncmd: [date]", True),
        (filled("#cloud-config\nruncmd: [$word]", ref("boot")), True),
        ("#!/bin/sh\ndate", False),
        (param("open"), False),
    ],
)
def test_the_default_format_takes_only_a_script(user_data, is_ignored):
    resources = {"boot": cloud_config(runcmd=["date"]), "web": server(user_data=user_data)}
    assert codes(resources, {"open": "string"}) == ["user-data-ignored"] * is_ignored
    assert codes(resources | {"web": raw(user_data)}, {"open": "string"}) == []


@pytest.mark.parametrize(
    ("keys", "is_ignored"),
    [
        ({"filename": "users.yaml"}, True),
        ({"type": "multipart"}, True),
        ({"filename": "users.yaml", "subtype": "cloud-config"}, False),
        ({"filename": "cloud-config.yaml"}, False),
    ],
)
def test_a_part_can_be_labelled_so_that_cloud_init_skips_it(keys, is_ignored):
    resources = {"base": cloud_config(runcmd=["a"]), "boot": message({"config": ref("base"), **keys})}
    assert codes(resources) == ["user-data-ignored"] * is_ignored


@pytest.mark.parametrize(
    ("later", "overwrites"),
    [
        (cloud_config(runcmd=["b"], packages=["vim"]), True),
        (cloud_config(runcmd=[param("open")]), True),
        (resource("Heat::SoftwareConfig", config="#cloud-config\nruncmd: [b]"), True),
        (cloud_config(runcmd=["b"], merge_how="dict(recurse_array,no_replace)+list(append)"), False),
        (cloud_config(runcmd=["a", "b"]), False),
        (cloud_config(bootcmd=["b"], timezone="CET"), False),
    ],
)
def test_a_later_part_replaces_the_lists_of_an_earlier(later, overwrites):
    base = cloud_config(runcmd=["a"], packages=["git"], timezone="UTC")
    resources = {"base": base, "app": later, "boot": message(ref("base"), ref("app"))}
    assert codes(resources, {"open": "string"}) == ["part-overwritten"] * overwrites


def test_a_part_overwrites_one_inside_another_message():
    resources = {
        "base": cloud_config(runcmd=["a"]),
        "app": cloud_config(runcmd=["b"]),
        "common": message(ref("base")),
        "boot": message({"config": ref("common"), "type": "multipart"}, ref("app")),
    }
    [found] = check(resources)
    assert found.message.startswith("app replaces the runcmd of common")


def test_two_scripts_with_one_filename_overwrite_each_other():
    parts = [{"config": f"#!/bin/sh\necho {word}", "filename": "x-shellscript"} for word in "ab"]
    assert codes({"boot": message(*parts)}) == ["part-overwritten"]


def test_a_misspelt_format_is_one_mistake():
    web = server(user_data_fromat="RAW", user_data="#cloud-config\nruncmd: [date]")
    assert support.codes(text_of({"web": web})) == ["unknown-property"]
