"""Deployments that are never run, and waits that never end."""

import pytest

from tests.resources.lints.support import check, codes, group, param, ref, resource, server, text_of

SCRIPT = resource("Heat::SoftwareConfig", group="script", config="#!/bin/sh")
HANDLE = resource("Heat::WaitConditionHandle")


def deployment(target="9a1c", **options):
    return resource("Heat::SoftwareDeployment", server=target, config=ref("config"), **options)


def host(**properties):
    raw = {"format": {"type": "string", "default": "RAW"}}
    return text_of({"vm": server(**properties)}, raw, {"OS::stack_id": ref("vm")})


def waiting(handle):
    return resource("Heat::WaitCondition", handle=ref(handle), timeout=60)


def signalling(handle, **options):
    return server(user_data={"get_attr": [handle, "curl_cli"]}, **options)


def test_a_server_that_never_polls_draws_one_warning_where_its_format_is_set():
    resources = {
        "web": resource("host.yaml"),
        "config": SCRIPT,
        "a": deployment(ref("web")),
        "b": deployment(ref("web")),
    }
    [found] = check(resources, host=host(user_data_format="RAW"))
    assert (found.code, found.file) == ("never-polls", "host.yaml")
    assert codes(resources, host=host(user_data_format="SOFTWARE_CONFIG")) == []


def test_a_group_of_deployments_to_a_group_of_servers_is_one_warning():
    deployments = resource(
        "Heat::SoftwareDeploymentGroup", servers={"get_attr": ["web", "refs_map"]}, config=ref("config")
    )
    [found] = check({"web": group(server(), 3), "config": SCRIPT, "all": deployments})
    assert (found.code, found.count) == ("never-polls", 3)


@pytest.mark.parametrize(("written", "expected"), [("RAW", ["never-polls"]), (param("format"), [])])
def test_a_deployment_that_is_off_is_held_only_to_a_format_that_is_written_out(written, expected):
    resources = {
        "web": resource("host.yaml"),
        "config": SCRIPT,
        "a": deployment(ref("web"), condition=param("on")),
    }
    assert codes(resources, host=host(user_data_format=written)) == expected


@pytest.mark.parametrize(
    ("config", "is_lost"),
    [
        (resource("Heat::SoftwareConfig", config="#!/bin/sh"), True),
        (resource("Heat::SoftwareConfig", config="#!/bin/sh", group="scripts"), True),
        (resource("Heat::SoftwareConfig", config="#!/bin/sh", group="bash"), True),
        (resource("Heat::SoftwareComponent", configs=[{"config": "x", "tool": "pupet"}]), True),
        (resource("Heat::CloudConfig", cloud_config={"runcmd": ["date"]}), True),
        (SCRIPT, False),
        (resource("Heat::SoftwareConfig", config="x", group="our-own-hook"), False),
        (resource("Heat::SoftwareConfig"), False),
        (resource("Heat::StructuredConfig", config={"key": 1}), False),
    ],
)
def test_a_deployed_config_needs_a_hook(config, is_lost):
    assert codes({"config": config, "a": deployment(), "b": deployment()}) == ["no-hook"] * is_lost


def test_a_config_for_user_data_needs_no_hook():
    config = resource("Heat::SoftwareConfig", config="#!/bin/sh")
    assert codes({"config": config, "web": server(user_data_format="RAW", user_data=ref("config"))}) == []


TWO = {
    "db_handle": HANDLE,
    "app_handle": HANDLE,
    "db": signalling("db_handle"),
    "app": signalling("app_handle"),
}


def test_of_two_waits_on_one_handle_that_with_a_handle_of_its_own_is_blamed():
    [found] = check(TWO | {"app_ready": waiting("db_handle"), "db_ready": waiting("db_handle")})
    assert (found.resource, found.hint) == ("app_ready", "Did you mean app_handle?")


def test_a_wait_on_a_handle_that_only_a_later_server_has_never_ends():
    resources = {
        "handle": HANDLE,
        "ready": waiting("handle"),
        "app": signalling("handle", depends_on=["ready"]),
    }
    assert codes(resources) == ["wrong-handle"]


@pytest.mark.parametrize(
    "resources",
    [
        TWO | {"db_ready": waiting("db_handle"), "app_ready": waiting("app_handle")},
        TWO | {"db_ready": waiting("db_handle")},
        {
            "handle": HANDLE,
            "db": signalling("handle"),
            "first": waiting("handle"),
            "second": waiting("handle"),
        },
        {"handle": HANDLE, "approval": waiting("handle")},
        {
            "handle": HANDLE,
            "db": signalling("handle"),
            "ready": waiting("handle"),
            "app": signalling("handle", depends_on=["ready"]),
        },
    ],
)
def test_waits_that_can_end_draw_nothing(resources):
    assert codes(resources) == []
