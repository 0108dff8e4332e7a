"""The real services, behind a proxy that has them say that they are older."""

from uuid import uuid4

from orchweb.cloud.openstack.labels import TAG
from tests.cli.support import write
from tests.cloud import kinds
from tests.cloud.openstack.stand_in import serving
from tests.cloud.support import public_key
from tests.resources.infrastructure import attachment, server, volume
from tests.resources.support import attr, ref
from tests.support import hot, resource
from tests.system.openstack.support import CloudSite, OlderCloud


def template(key_name, **disk):
    box = server(
        image="cirros",
        key_name=ref("key"),
        networks=[{"network": "private"}],
        scheduler_hints={"group": ref("group")},
        block_device_mapping=[{"volume_id": ref("second"), "device_name": "vdb"}],
    )
    resources = {
        "key": resource("OS::Nova::KeyPair", name=key_name, public_key=public_key()),
        "group": resource("OS::Nova::ServerGroup", policies=["soft-affinity"]),
        "box": box,
        "second": volume(),
        "disk": volume(**disk),
        "mount": attachment(),
    }
    outputs = {"box": ref("box"), "disk": ref("disk"), "console": attr("box", "console_urls", "novnc")}
    return hot(resources, outputs)


def test_a_stack_lives_its_life_on_an_old_cloud_which_refuses_only_what_it_lacks(tmp_path, cloud, census):
    def deploy(*args, **kwargs):
        return site.deploy(write(site.folder, {"main.yaml": template(*args, **kwargs)}) / "main.yaml")

    name = uuid4().hex
    with serving(OlderCloud(nova="2.52", cinder="3.27")) as proxy:
        site = CloudSite(tmp_path, http_proxy=proxy.url, no_proxy="", NO_PROXY="")
        with site.serving():
            site.add_cloud()
            (refusal,) = deploy(f"{name}@example.com")["diagnostics"]
            assert (refusal["code"], refusal["path"]) == ("cloud-too-old", "resources.key.properties.name")

            outputs = deploy(name)["outputs"]
            assert outputs["console"].startswith("Cannot get console url: Unavailable console type novnc")
            raw = cloud.client.call(kinds.SERVER.route.service, "GET", f"/servers/{outputs['box']}")["server"]
            assert (len(raw["tags"]), TAG.hide(raw)["tags"]) == (1, [])

            assert deploy(name, size=2, read_only=True)["status"] == "UPDATE_COMPLETE"
            disk = cloud.get(kinds.VOLUME, outputs["disk"])
            assert (disk["size"], disk["metadata"]["readonly"], disk["status"]) == (2, "True", "in-use")

            site.api("POST", f"/stacks/it/{site.report('list')[0]['id']}/actions", json={"suspend": None})
            assert site.outcome()["status"] == "SUSPEND_COMPLETE"
            site.delete()
    assert (proxy.too_new, census.new()) == ([], {})
