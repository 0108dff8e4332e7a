import pytest

from orchweb.accounts.models import Role
from orchweb.hot.secrets import Secrets
from orchweb.web.display.streams import MAX_ROWS, ROW_WIDTH, Stream
from tests.support import hot, resource
from tests.web.support import client_of, text_of, url_of

SECRET = "tr0ub4dor-and-3"


def stream(text):
    return Stream("deploy_stderr", "run", text, Secrets({SECRET}))


def pieces(text, **options):
    return [row.pieces for row in stream(text).window(**options).rows]


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("\x1b[1;31mno\x1b[0m go", [[("bold ink ink-1", "no"), ("", " go")]]),
        ("\x1b[32mone\ntwo", [[("ink ink-2", "one")], [("ink ink-2", "two")]]),
        ("\x1b[38;2;255;80;80mred", [[("ink ink-9", "red")]]),
        ("10%\r100%\r\ndone\r\n", [[("", "100%")], [("", "done")]]),
        ("\x1b]8;;http://x\x1b\\link\x1b]8;;\x07\x1b[2K\x1b(B\0\u202e!\x1b", [[("", "link!")]]),
        ("\x1b[38;5m\x1b[999mx", [[("", "x")]]),
    ],
    ids=["colour", "carried over", "true colour", "progress bar", "other codes", "nonsense"],
)
def test_colours_become_classes_and_other_codes_are_dropped(printed, expected):
    assert pieces(printed) == expected


@pytest.mark.parametrize("code", ["", "\x1b[31m", "\x1b[K", "\b"], ids=ascii)
def test_a_secret_is_masked_even_with_a_code_inside_it(code):
    printed = stream(f"key={SECRET[:4]}{code}{SECRET[4:]}")
    assert printed.text == printed.preview.rows[0].pieces[0][1] == "key=******"
    assert printed.window(SECRET[:4]).total == 0


def test_a_long_output_opens_at_its_end_and_pages_both_ways():
    printed = stream("\x1b[33m" + "".join(f"line {number}\n" for number in range(1, 1201)))
    last = printed.window()
    assert (last.rows[0].number, last.rows[-1].number) == (1201 - MAX_ROWS, 1200)
    assert printed.window(upto=last.start).rows[-1].number == 1200 - MAX_ROWS
    assert printed.window(start=10).rows[0].pieces == [("ink ink-3", "line 11")]


def test_one_endless_line_is_paged_too():
    window = stream("x" * (ROW_WIDTH * MAX_ROWS * 2) + "end").window()
    assert (len(window.rows), window.rows[-1].pieces) == (MAX_ROWS, [("", "end")])


def test_a_search_sees_through_colours():
    assert pieces("fine\nan \x1b[31mERR\x1b[0mor (1)\n", find="error (") == [
        [("", "an "), ("found", "ERRor ("), ("", "1)")]
    ]


@pytest.mark.parametrize("before", range(ROW_WIDTH - 7, ROW_WIDTH + 2))
def test_a_search_finds_a_word_wherever_its_line_is_cut_into_rows(before):
    window = stream("." * before + "nee\x1b[31mdle" + "." * ROW_WIDTH + "\nnee\ndle").window("NEEDLE")
    found = [text for row in window.rows for classes, text in row.pieces if classes == "found"]
    assert "".join(found) == "needle"
    assert len(found) == window.total
    assert window.found_lines == 1


def answered(stacks, script, stderr, **sections):
    config = resource("SoftwareConfig", group="script", config=script)
    run = resource("SoftwareDeployment", config={"get_resource": "config"}, server="elsewhere")
    stack = stacks.start(hot({"config": config, "run": run}, **sections))
    stacks.until(stack, "run", waiting_for__startswith="a signal")
    stacks.signal(stack, "run", {"deploy_stderr": stderr, "deploy_status_code": 1})
    return stacks.wait(stack)


def test_megabytes_make_a_small_page_and_a_whole_download(stacks, client, join):
    stderr = "first\n" + "a line of a long log\n" * 60_000 + "last\n"
    stack, query = answered(stacks, "make install", stderr), {"of": "run", "stream": "deploy_stderr"}
    page = client.get(
        url_of(stack), query | {"view": "output", "node": stacks.resource(stack, "run").pk, "tab": "script"}
    )
    assert len(page.content) < 100_000
    assert "60002last" in text_of(page)
    assert "make install" in text_of(page, "panel")
    assert "1first" in text_of(client.get(url_of(stack), query | {"view": "output", "find": "FIRST"}))
    assert client.get(url_of(stack, "output.txt"), query).text == stderr
    assert client.get(url_of(stack, "output.txt"), {"of": "config"}).status_code == 404
    assert client_of(join()).get(url_of(stack, "output.txt"), query).status_code == 404


def test_a_script_that_holds_even_a_short_secret_is_masked_until_revealed(stacks, member, panel, join):
    script = {"str_replace": {"template": "login PIN", "params": {"PIN": {"get_param": "pin"}}}}
    stack = answered(
        stacks, script, "", parameters={"pin": {"type": "string", "hidden": True, "default": "qz7"}}
    )
    reader = client_of(join(member.project, Role.READER))
    assert "qz7" not in panel(stack, "run", tab="script") + panel(
        stack, "run", reader, tab="script", reveal=1
    )
    assert "login qz7" in panel(stack, "run", tab="script", reveal=1)
