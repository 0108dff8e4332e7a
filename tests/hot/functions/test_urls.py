import pytest

from tests.hot.functions.support import problem_of, value_of


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ("{}", ""),
        ("{scheme: https, host: example.test, port: '8443', path: v1}", "https://example.test:8443/v1"),
        ("{scheme: mysql, username: a@b, password: 'p/w:', host: db}", "mysql://a%40b:p%2Fw%3A@db"),
        ("{password: pw, host: db}", "//:pw@db"),
        ("{host: 'fd00::1', port: 80}", "//[fd00::1]:80"),
        ("{host: '[fd00::1]'}", "//[fd00::1]"),
        (
            "{path: /a b, query: {f: /etc/a b, n: 1, x: null}, fragment: é}",
            "/a%20b?f=/etc/a+b&n=1&x=None#%C3%A9",
        ),
        ("{host: db, port: {if: [never, 80]}}", "//db"),
    ],
)
def test_each_part_is_escaped_in_its_own_way(parts, expected):
    assert value_of(f"make_url: {parts}") == expected


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ("{get_param: config}", "malformed-call"),
        ("{hots: db}", "Is hots a misspelling of host?"),
        ("{host: null}", "malformed-call: make_url takes text as its host."),
        ("{port: 65536}", "malformed-call: make_url takes a number from 1 to 65535 as its port."),
        ("{query: a=b}", "malformed-call: make_url takes a map as its query."),
        (
            "{port: {get_param: name}}",
            'bad-argument: make_url needs a number from 1 to 65535 as its port, not "web".',
        ),
        ("{fragment: 1}", "malformed-call"),
        ("{fragment: 1, query: {}}", "bad-argument"),
        ("{scheme: 'http:'}", "bad-argument: make_url needs a scheme with no colon"),
    ],
)
def test_a_mistake_is_named(parts, expected):
    assert expected in problem_of(f"make_url: {parts}")
