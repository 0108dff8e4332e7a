"""Which hosts the server calls for a cloud, and whose certificates it believes."""

from functools import partial

import pytest
import yaml
from django.core.files.uploadedfile import SimpleUploadedFile

from orchweb.accounts import operator
from orchweb.accounts.models import Role
from orchweb.stacks import operations
from orchweb.stacks.operations import InvalidError
from tests.api.support import Api
from tests.cloud.credentials.support import Authority
from tests.cloud.openstack.stand_in import PASSWORD, StandIn, serving
from tests.web.support import client_of, text_of


@pytest.fixture
def member(join):
    return join(role=Role.ADMIN)


@pytest.fixture
def clouds(monkeypatch):
    monkeypatch.delenv("ORCHWEB_CLOUD_HOSTS", raising=False)
    with serving(StandIn()) as keystone, serving(StandIn()) as other:
        other.tokens = keystone.tokens
        yield keystone, other


@pytest.fixture
def as_operator(member):
    return partial(operations.add_cloud, member, by_operator=True)


def with_keys(cloud, **keys):
    return yaml.safe_dump({"clouds": {"far": yaml.safe_load(cloud.clouds_yaml())["clouds"]["far"] | keys}})


def failures(member):
    return {found.service: found.detail for found in operations.probe_cloud(member, "far") if not found.ok}


def test_the_operator_allows_the_hosts_of_the_services_that_are_called(member, clouds, as_operator):
    keystone, other = clouds
    keystone.catalogue |= {"network": f"{other.url}/network", "baremetal": "http://127.0.0.1:1"}
    assert as_operator(keystone.clouds_yaml()).allowed_hosts == sorted([keystone.host, other.host])
    assert failures(member) == {}
    assert other.host in member.project.audit_entries.get().subject


def test_a_catalogue_that_changes_gains_nothing_until_the_operator_renews(member, clouds, as_operator):
    keystone, other = clouds
    as_operator(keystone.clouds_yaml())
    keystone.catalogue["network"] = f"{other.url}/network"
    operations.add_cloud(member, keystone.clouds_yaml(), replace=True)
    assert list(failures(member)) == ["network"]
    with pytest.raises(InvalidError, match=f"may not call {other.host}"):
        operations.add_cloud(member, other.clouds_yaml(), replace=True)
    assert other.seen == []

    as_operator(keystone.clouds_yaml(), replace=True)
    assert failures(member) == {}


def test_what_the_operator_allowed_is_for_that_cloud_and_goes_with_it(join, member, clouds, as_operator):
    as_operator(text := clouds[0].clouds_yaml())
    with pytest.raises(InvalidError, match="may not call"):
        operations.add_cloud(join(role=Role.ADMIN), text)
    operations.remove_cloud(member, "far")
    with pytest.raises(InvalidError, match="may not call"):
        operations.add_cloud(member, text)


def test_a_proof_counts_only_with_the_server_s_key_for_that_request_and_token_and_briefly(
    join, member, clouds, settings, monkeypatch
):
    (keystone, other), api, key = clouds, Api(member), settings.SECRET_KEY
    fields = {"name": "far", "clouds_yaml": keystone.clouds_yaml()}
    proof = operator.proof_of(api.token, fields, key)
    with monkeypatch.context() as earlier:
        earlier.setattr("django.core.signing.TimestampSigner.timestamp", lambda self: "1")
        stale = operator.proof_of(api.token, fields, key)
    changes = [
        *({"operator_proof": wrong} for wrong in ("", "é:a:b", stale)),
        {"operator_proof": operator.proof_of(api.token, fields, "another key")},
        *({"clouds_yaml": other.clouds_yaml()}, {"name": "near"}, {"replace": True}, {"password": "another"}),
    ]
    signed = fields | {"operator_proof": proof}
    for change in changes:
        assert "may not call" in api.refused("POST", "/clouds", signed | change)
    for admin in (join(member.project, Role.ADMIN), join(role=Role.ADMIN)):
        assert "may not call" in Api(admin).refused("POST", "/clouds", signed)
    assert keystone.seen == other.seen == []
    assert api.call("POST", "/clouds", signed, expect=201)["cloud"]["allowed_hosts"] == [keystone.host]


def test_an_override_is_followed_and_that_of_a_service_never_called_is_ignored(member, clouds, as_operator):
    keystone, other = clouds
    overrides = {"volume": f"{other.url}/block-storage", "baremetal": "http://127.0.0.1:1", "workflow": True}
    text = with_keys(keystone, **{f"{name}_endpoint_override": url for name, url in overrides.items()})
    assert as_operator(text).allowed_hosts == sorted([keystone.host, other.host])
    assert failures(member) == {}
    assert {path.split("/")[1] for _, path, _ in other.seen} == {"block-storage"}


def test_a_cloud_s_own_authority_is_the_only_one_believed(
    member, authority, tmp_path, as_operator, monkeypatch
):
    stranger = Authority(tmp_path / "stranger.pem")
    with serving(authority.stand_in()) as cloud, serving(authority.stand_in("127.0.0.2")) as misnamed:
        refused = partial(pytest.raises, InvalidError, match="is not trusted")
        with refused():
            as_operator(cloud.clouds_yaml())
        with refused():
            as_operator(with_keys(misnamed, cacert=authority.certificate))
        as_operator(with_keys(cloud, cacert=authority.certificate))
        assert failures(member) == {}
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(authority.path))
        with refused():
            as_operator(with_keys(cloud, cacert=stranger.certificate), name="other")
        assert as_operator(cloud.clouds_yaml(), name="other").name == "other"


def test_the_page_takes_what_horizon_s_download_leaves_out(member, authority, monkeypatch):
    with serving(authority.stand_in()) as cloud:
        monkeypatch.setenv("ORCHWEB_CLOUD_HOSTS", cloud.host)
        text = with_keys(cloud, cacert=str(authority.path)).replace(PASSWORD, "")
        client, form = client_of(member), {"text": text, "password": PASSWORD}
        refused = client.post("/clouds/", form)
        assert "names a file, and the server opens none" in text_of(refused)
        assert PASSWORD not in refused.text
        upload = SimpleUploadedFile("ca.pem", authority.path.read_bytes())
        assert client.post("/clouds/", form | {"cacert": upload}).status_code == 302
        assert member.project.clouds.get().credentials["cacert"] == authority.certificate
