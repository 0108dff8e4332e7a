"""What the client makes of a cloud that pages, throttles, breaks down or hangs up."""

from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest
from requests.adapters import HTTPAdapter

from orchweb.cloud.openstack.account import read_account
from orchweb.cloud.openstack.cloud import OpenStackCloud
from orchweb.cloud.openstack.transport import RetryPolicy
from orchweb.cloud.protocol import CloudError, ConflictError, PassingError, UnknownNameError
from tests.cloud import kinds
from tests.cloud.openstack.stand_in import StandIn, serving

NO_ANSWER = [None, 500, 502, 503, 504]


def connect(stand_in, **policy):
    return OpenStackCloud(read_account(stand_in.clouds_yaml())[1], RetryPolicy(pauses=(0, 0), **policy))


@pytest.fixture
def cloud(stand_in):
    return connect(stand_in)


@pytest.mark.parametrize("kind", [kinds.NETWORK, kinds.IMAGE, kinds.FLAVOR, kinds.VOLUME])
def test_a_list_has_every_page(stand_in, cloud, kind):
    ids = [stand_in.add(f"{kind}s", name=f"n{number}")["id"] for number in range(10)]
    assert [found["id"] for found in cloud.objects(kind)] == ids
    assert cloud.resolve(kind, "n9") == ids[9]


def test_a_slow_create_is_given_longer_than_a_read_or_a_sign_in(cloud, monkeypatch):
    send, timeouts = HTTPAdapter.send, {}

    def noting(adapter, request, **options):
        timeouts[request.method, request.path_url.partition("?")[0].rpartition("/")[2]] = options["timeout"]
        return send(adapter, request, **options)

    monkeypatch.setattr(HTTPAdapter, "send", noting)
    cloud.create(kinds.NETWORK, {"name": "lan"}, "token")
    cloud.objects(kinds.NETWORK)
    calls = [("POST", "networks"), ("GET", "networks"), ("POST", "tokens")]
    assert [timeouts[call] for call in calls] == [300, 60, 60]


def test_pages_that_go_round_in_a_circle_end(stand_in, cloud):
    page = {"networks": [{"id": "a"}], "networks_links": [{"rel": "next", "href": "?marker=a"}]}
    stand_in.fail("GET", "/networks", 200, body=page, times=100)
    with pytest.raises(CloudError, match="circle"):
        cloud.objects(kinds.NETWORK)


def test_an_expired_token_is_renewed_and_the_create_made_once(stand_in, cloud):
    cloud.objects(kinds.NETWORK)
    stand_in.tokens.clear()
    made = cloud.create(kinds.NETWORK, {"name": "n"}, "token")
    assert list(stand_in.things["networks"]) == [made["id"]]
    assert stand_in.count("POST", "/auth/tokens") == 2


def test_a_changed_password_is_an_error_that_lasts(stand_in, cloud):
    stand_in.password = "another"
    with pytest.raises(CloudError, match=r"Signing in failed.*requires authentication") as caught:
        cloud.get(kinds.NETWORK, "any")
    assert (type(caught.value), caught.value.request_id) == (CloudError, "req-42")


def test_keystone_s_404_does_not_say_that_an_object_is_gone(stand_in, cloud):
    stand_in.fail("POST", "/auth/tokens", 404, times=100)
    for call in (cloud.get, cloud.delete):
        with pytest.raises(CloudError, match="Signing in failed"):
            call(kinds.NETWORK, "any")


@pytest.mark.parametrize("status", NO_ANSWER)
@pytest.mark.parametrize("call", [("GET", "/flavors/detail"), ("GET", "/compute"), ("POST", "/auth/tokens")])
def test_a_read_is_tried_again_and_a_longer_outage_is_not_remembered(stand_in, cloud, status, call):
    stand_in.add("flavors")
    stand_in.fail(*call, status, times=5)
    with pytest.raises(PassingError):
        cloud.objects(kinds.FLAVOR)
    assert len(cloud.objects(kinds.FLAVOR)) == 1


@pytest.mark.parametrize("status", NO_ANSWER)
def test_a_create_that_got_no_answer_is_not_repeated_and_is_found(stand_in, cloud, status):
    stand_in.fail("POST", "/networks", status, takes_effect=True)
    for _ in range(2):
        with pytest.raises(PassingError):
            cloud.create(kinds.NETWORK, {"name": "n"}, "token")
    assert stand_in.count("POST", "/networks") == 1
    assert [cloud.find(kinds.NETWORK, "token")["id"]] == list(stand_in.things["networks"])


def test_a_create_that_never_shows_up_may_be_sent_again(stand_in):
    cloud = connect(stand_in, late_create=0)
    stand_in.fail("POST", "/networks")
    with pytest.raises(PassingError, match=f"{stand_in.host} did not answer"):
        cloud.create(kinds.NETWORK, {}, "token")
    assert cloud.find(kinds.NETWORK, "token") is None
    assert [cloud.create(kinds.NETWORK, {}, "token")["id"]] == list(stand_in.things["networks"])


def test_a_throttled_create_took_no_effect_and_is_sent_again(stand_in, cloud):
    stand_in.fail("POST", "/networks", 429, times=2)
    assert [cloud.create(kinds.NETWORK, {}, "token")["id"]] == list(stand_in.things["networks"])


@pytest.mark.parametrize(
    ("status", "after"), [(429, "300"), (413, "300"), (503, "300"), (429, "Fri, 01 Jan 2100 00:00:00 GMT")]
)
def test_nothing_is_sent_until_a_long_retry_after_has_passed(stand_in, cloud, status, after):
    stand_in.fail("GET", "/networks", status, {"Retry-After": after})
    for _ in range(3):
        with pytest.raises(PassingError):
            cloud.objects(kinds.NETWORK)
    assert stand_in.count("GET", "/networks") == 1


@pytest.mark.parametrize(
    ("status", "body", "kind"),
    [
        (409, {"NeutronError": {"type": "InUse", "message": "Its own words."}}, ConflictError),
        (409, {"faultcode": "Client", "faultstring": "Its own words."}, ConflictError),
        (403, {"forbidden": {"code": 403, "message": "Its own words."}}, CloudError),
        (413, {"overLimit": {"message": "Its own words.", "retryAfter": "0"}}, CloudError),
    ],
)
def test_a_refusal_has_the_cloud_s_words_and_request_id(stand_in, cloud, status, body, kind):
    stand_in.fail("POST", "/networks", status, {"Retry-After": "0"}, body)
    with pytest.raises(CloudError, match="Its own words") as caught:
        cloud.create(kinds.NETWORK, {}, "token")
    assert (type(caught.value), caught.value.request_id) == (kind, "req-42")
    assert stand_in.count("POST", "/networks") == 1


def test_threads_share_one_sign_in(stand_in, cloud):
    with ThreadPoolExecutor(16) as pool:
        made = list(pool.map(lambda n: cloud.create(kinds.NETWORK, {"name": str(n)}, str(n)), range(32)))
    assert [found["name"] for found in made] == [str(n) for n in range(32)]
    assert (len(stand_in.things["networks"]), stand_in.count("POST", "/auth/tokens")) == (32, 1)


@pytest.mark.parametrize("name", ["..", "", "../ports", "a?b", "a#b", "a\nb", "detail"])
def test_a_name_leads_to_no_other_url(stand_in, cloud, name):
    stand_in.add("networks", name="real")
    with pytest.raises(UnknownNameError):
        cloud.resolve(kinds.NETWORK, name)
    paths = {path.rstrip("/") for _, path, _ in stand_in.seen} - {"/identity/v3/auth/tokens", "/network"}
    assert {"/".join(path.split("/")[:4]) for path in paths} == {"/network/v2.0/networks"}


@pytest.mark.parametrize("way", ["catalogue", "redirect", "sign-in"])
def test_a_host_that_is_not_allowed_is_never_called(stand_in, cloud, way):
    with serving(StandIn()) as other:
        if way == "catalogue":
            stand_in.catalogue["network"] = other.catalogue["network"]
        else:
            call = ("GET", "/networks") if way == "redirect" else ("POST", "/auth/tokens")
            stand_in.fail(*call, 307, {"Location": f"{other.url}/network"})
        with pytest.raises(CloudError, match=f"may not call {other.host}.*ORCHWEB_CLOUD_HOSTS"):
            cloud.objects(kinds.NETWORK)
        assert other.seen == []


def test_the_server_s_own_files_and_variables_are_not_used(stand_in, tmp_path, monkeypatch):
    (tmp_path / "clouds.yaml").write_text("{ not YAML, so reading it would fail")
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login root password hunter2")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))
    for name in ("OS_CLOUD", "OS_REGION_NAME", "OS_PASSWORD", "OS_INTERFACE", "OS_NETWORK_ENDPOINT_OVERRIDE"):
        monkeypatch.setenv(name, "wrong")
    assert connect(stand_in).objects(kinds.NETWORK) == []
    assert not any("Authorization" in headers for *_, headers in stand_in.seen)


@pytest.mark.parametrize(
    "payload", [b64encode(b"pw=hush\n" * 9000).decode(), "pw is 'hush',\n" * 900], ids=len
)
def test_a_refusal_keeps_its_reason_and_drops_the_payload_that_it_repeats(stand_in, cloud, payload):
    words = f"Invalid input for field/attribute user_data. Value: {payload}. {payload!r} is too long"
    stand_in.fail("POST", "/servers", 400, body={"badRequest": {"code": 400, "message": words}})
    with pytest.raises(CloudError) as caught:
        cloud.create(kinds.SERVER, {"name": "n", "user_data": payload}, "token")
    assert str(caught.value).replace('"', "'") == (
        "Invalid input for field/attribute user_data. Value: [payload left out]. "
        "'[payload left out]' is too long (status 400)"
    )


def test_a_long_refusal_keeps_both_its_ends_and_splits_no_word(stand_in, cloud):
    words = f"Refused: {'sesame-seed ' * 900}for this reason"
    stand_in.fail("POST", "/networks", 400, body={"NeutronError": {"message": words}})
    with pytest.raises(CloudError, match=r"^Refused: (sesame-seed )+… (sesame-seed )+for this reason"):
        cloud.create(kinds.NETWORK, {"name": "n"}, "token")
