from tests.cli.support import Terminal
from tests.resources.infrastructure import neutron, octavia, server, volume
from tests.support import hot, resource


def test_a_dry_run_knows_the_quotas_and_the_names(site, tmp_path):
    box = server(image="cirros", flavor="m1.medium", networks=[{"network": "private"}])
    resources = {
        "fleet": resource("ResourceGroup", count=150, resource_def=box),
        "disk": volume(size=2_000),
        "odd": server(image="cirros", availability_zone="nowhere", security_groups=["default", "nosuch"]),
        "net": neutron("Net", availability_zone_hints=["elsewhere"]),
        "lb": octavia("LoadBalancer", vip_subnet="private-subnet", provider="unheard"),
    }
    (template := tmp_path / "main.yaml").write_text(hot(resources))

    report = site.report("deploy", "it", "-t", template, "--dry-run")
    assert {(found["resource"], found["code"]) for found in report["diagnostics"]} == {
        *(("fleet", "over-quota"), ("disk", "over-quota")),
        *((name, "unknown-object") for name in ("odd", "net", "lb")),
    }
    assert len(report["diagnostics"]) == 6
    quotas = {use["name"]: (use["needed"], use["limit"]) for use in report["quotas"]}
    assert quotas["servers"] == (151, 100)
    assert quotas["cores"] == (301, 10_000)
    assert quotas["ports"] == (152, 500)
    assert quotas["GiB of volumes"] == (2_000, 1_000)

    printed = site.run("deploy", "it", "-t", template, "--dry-run")
    assert printed.returncode == 1
    assert printed.stdout.startswith("Plan: 155 to add.")
    assert printed.stdout.endswith("(on the cloud demo). Nothing was changed.\n")
    assert "150 members: 0 to 149" in printed.stdout

    with Terminal(site, "deploy", "it", "-t", template) as terminal:
        assert terminal.answer("This is sure to fail. Go on anyway?", "") == 1
    assert site.api("GET", "/stacks").json()["stacks"] == []
