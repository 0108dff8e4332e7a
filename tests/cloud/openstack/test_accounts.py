"""Reading a clouds.yaml."""

import subprocess
import sys

import pytest
import yaml

from orchweb.cloud.openstack.account import AccountError, read_account

AUTH = {
    "auth_url": "https://keystone.example/",
    "username": "ann",
    "password": "s3cret!",
    "project_name": "p",
}


def text(auth=None, **fields):
    return yaml.safe_dump({"clouds": {"c": {"auth": AUTH | (auth or {}), **fields}}})


def test_a_password_gets_the_default_domains_and_version_3():
    name, account = read_account(text(region_name="One", identity_api_version=3))
    assert (name, account.auth_url, account.region) == ("c", "https://keystone.example/v3", "One")
    assert account.sign_in["user_domain_id"] == account.sign_in["project_domain_id"] == "default"
    assert "s3cret" not in repr(account)


def test_an_application_credential_carries_its_own_scope():
    given = {"application_credential_id": "id", "application_credential_secret": "s3cret!"}
    _, account = read_account(text(given, auth_type="v3applicationcredential"))
    assert account.is_application
    assert not account.sign_in.keys() & {"password", "project_name"}


def test_a_number_is_taken_as_it_was_typed():
    assert read_account(text({"password": "PIN"}).replace("PIN", "0123"))[1].sign_in["password"] == "0123"


def test_a_file_cannot_allow_hosts():
    assert read_account(text({"hosts": ["a:1"]}, hosts=["a:1"]))[1].hosts == ()


def test_one_of_several_clouds_is_chosen_by_name():
    several = yaml.safe_dump({"clouds": {"east": {"auth": AUTH}, "west": {"auth": AUTH}}})
    assert read_account(several, "west")[0] == read_account(several, likely="west")[0] == "west"
    with pytest.raises(AccountError, match="several clouds: east, west"):
        read_account(several, likely="mine")
    with pytest.raises(AccountError, match="Did you mean west"):
        read_account(several, "wesst")


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("clouds:\n  c:\n    password: *s3cret!", "not valid YAML, at line 3"),
        ("[]", "no clouds section"),
        ("clouds: {c: 1}", "clouds.c.auth is missing"),
        (text({"password": None}), "needs password"),
        (text({"password": True}), "auth.password must be text"),
        (text({"project_name": None}), "needs project_name or project_id"),
        (text({"auth_url": "file:///etc/passwd"}), "auth_url must be"),
        (text({"auth_url": "https://ann:s3cret!@keystone.example"}), "auth_url must be"),
        (text({"auth_url": "http://[bad"}), "auth_url must be"),
        (text({"auth_url": None}, profile="https://vendor.example"), "profile is looked up only by"),
        (text(auth_type="v3oidcaccesstoken"), "auth_type must be one of"),
        (text(cacert="/etc/passwd"), "cacert names a file"),
        (text(cert="a.pem"), "cert names a file"),
        (text(key="a.pem"), "key names a file"),
        (text(cacert="-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----"), "is damaged"),
        (text(endpoint_override="http://nova.example"), "endpoint_override is not supported"),
        ("#!/bin/bash\nexport OS_PASSWORD=s3cret!\n", "is an openrc"),
        (text(regions=["a", "b"]), "Choose one with region_name"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_without_its_secret(given, words):
    with pytest.raises(AccountError, match=words) as caught:
        read_account(given)
    assert "s3cret" not in str(caught.value)


@pytest.mark.slow
def test_the_sdk_is_not_loaded_until_a_cloud_is_used():
    modules = "orchweb.urls, orchweb.cli.main, orchweb.stacks.workers.tasks"
    code = f"import django, sys; django.setup(); import {modules}"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'openstack' not in sys.modules"], check=True)
