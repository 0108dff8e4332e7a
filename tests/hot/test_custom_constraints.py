import subprocess
import sys

import pytest

from orchweb.hot.custom_constraints import CLOUD_CONSTRAINTS, FORMATS

EXAMPLES = {
    "ip_addr": (
        ["10.0.0.1", "fd00::1", "::ffff:1.2.3.4"],
        ["", "10.1", "010.0.0.1", "fe80::1%eth0", "1.1.1.1 ", 1],
    ),
    "net_cidr": (
        ["10.0.0.0/24", "10.0.0.5/24", "FD00:0::/64"],
        ["", "10.0.0.0", "10/8", "10.0.0.0/33", "10.0.0.0/255.0.0.0", "fd00::", "fd00::/ 64", ["10.0.0.0/8"]],
    ),
    "ip_or_cidr": (["10.0.0.1", "10.0.0.0/8"], ["", "10.0.0.1/", "web"]),
    "mac_addr": (
        ["fa:16:3e:00:00:01", "FA-16-3E-00-00-01", "fa16.3e00.0001"],
        ["", "fa:16:3e:00", "zz:16:3e:00:00:01"],
    ),
    "dns_name": (
        ["", "web", "a-b.test.", "10.1"],
        ["Web", "a..b", "-a", "a-", "a_b", "a.1.", "a" * 64, "a." * 129],
    ),
    "dns_domain": (["", "example.test."], ["example.test", "."]),
    "rel_dns_name": (["", "web.test"], ["web.", "a." * 126 + "a"]),
    "timezone": (
        ["", "UTC", "Europe/Paris"],
        ["Mars/Olympus", "Europe", "../UTC", "/UTC", "a\0", "zone.tab"],
    ),
    "cron_expression": (["", "*/5 0 * * mon", "@daily"], ["* * *", "61 * * * *"]),
    "iso_8601": (["2020", "2020-01-02", "2020-01-02T03:04:05+01:00"], ["", "2020-13-01", "today", 2020]),
    "expiration": (["", " 9999-01-01T00:00:00 "], ["2020-01-01", "never"]),
    "json_string": (["", "1", '{"a": []}'], ["{a: 1}", "[" * 100_000]),
    "test_constr": ([0, 3600], [-1, "1"]),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_accepts_what_heat_accepts(name):
    good, bad = EXAMPLES[name]
    assert [value for value in [*good, *bad] if FORMATS[name][1](value)] == good


def test_a_name_is_either_a_format_or_a_question_for_the_cloud():
    assert {"nova.flavor", "neutron.lbaas.pool", "octavia.loadbalancer"} <= CLOUD_CONSTRAINTS
    assert CLOUD_CONSTRAINTS.isdisjoint(FORMATS)


def test_reading_templates_loads_no_library_until_it_is_needed():
    script = "import sys, orchweb.hot.template.reader; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"croniter", "iso8601", "netaddr", "yaql"}.isdisjoint(loaded.split())
