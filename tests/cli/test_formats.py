import json

import click
import pytest
from msgspec.structs import replace

from orchweb.cli.formats import changes, print_report
from orchweb.hot.diagnostics.related import Related, Relation
from orchweb.hot.diagnostics.report import Diagnostic, Frame, Report, Severity

FAILURE = Diagnostic(
    Severity.ERROR,
    "deployment-failed",
    "The script exited with status 3.",
    file="software/install.yaml",
    line=12,
    column=3,
    width=4,
    snippet="  join:",
)
CONTROLS = "\x1b[2J\x1b]0;title\x07\x9b\u202e\ud800\r\n::warning::forged"


@pytest.fixture
def printed(capsys):
    def printed(form="text", outputs=None, **changes):
        print_report(Report("CREATE_FAILED", [replace(FAILURE, **changes)], outputs or {}), form)
        return capsys.readouterr().out.splitlines()

    return printed


def test_a_cause_reads_like_a_compilers_error(printed):
    entry = {"name": "My::Node", "target": "node.yaml", "file": "env.yaml", "line": 2}
    lines = printed(
        hint="Look at the token.",
        trace=(Frame("main.yaml", 4, "nodes", entry), Frame("tiers/node.yaml", 8, "install")),
        members=("1", "2"),
        count=2,
        group_size=3,
        deploy_stderr="leader refused\n",
        stderr_differs=1,
        blocked=("announce",),
    )
    assert lines == [
        "error[deployment-failed]: The script exited with status 3.   (2 of 3 members: 1, 2)",
        "  --> software/install.yaml:12:3",
        "   |",
        "12 |   join:",
        "   |   ^^^^",
        "   hint: Look at the token.",
        "   from tiers/node.yaml:8   install",
        "   from main.yaml:4         nodes   (My::Node is mapped to node.yaml at env.yaml:2)",
        "   stderr: leader refused   (1 other member's differs)",
        "   not started because of this: announce",
        "",
        "CREATE_FAILED: 1 error",
    ]


@pytest.mark.parametrize(
    ("snippet", "column", "width", "shown", "carets"),
    [
        ("a:\tkey", 4, 3, "a:    key", "      ^^^"),
        ("名前: 値段", 5, 2, "名前: 値段", "      ^^^^"),
        ("e\u0301: key", 5, 3, "e\u0301: key", "   ^^^"),
        ("\x1b: key", 4, 3, "\\x1b: key", "      ^^^"),
        ("short", 40, 3, "short", "     ^"),
    ],
)
def test_carets_stand_under_what_they_mark(printed, snippet, column, width, shown, carets):
    assert printed(snippet=snippet, column=column, width=width)[3:5] == [f"12 | {shown}", f"   | {carets}"]


def test_a_long_line_is_cut_around_the_mark(printed):
    line, carets = printed(snippet=f"{'x' * 400}here{'y' * 400}", column=401)[3:5]
    assert len(line) < 130
    assert line.index("here") == carets.index("^^^^")


def test_a_reconstructed_source_is_labelled(printed):
    assert "reconstructed" in printed(reconstructed=True)[1]


def test_long_stderr_shows_its_end_and_says_so(printed):
    lines = printed(deploy_stderr="".join(f"\x1b[31mline {number}\x1b[0m\r\n" for number in range(50)))
    assert "the last 20 lines" in lines[5]
    assert lines[6:26] == [f"     | line {number}" for number in range(30, 50)]


def test_stdout_is_shown_when_stderr_is_empty(printed):
    assert "   stdout: no disk   (stderr is empty)" in printed(deploy_stderr="", deploy_stdout="no disk\n")


def test_outputs_come_first_and_a_null_says_why(capsys):
    outputs = {"url": "http://web", "ips": ["a"], "key": "one\ntwo\n", "empty": "", "gone": None}
    print_report(Report("CREATE_COMPLETE", [], outputs, {"gone": "web was never built."}), "text")
    assert capsys.readouterr().out.splitlines() == [
        "outputs:",
        "  url: http://web",
        '  ips: ["a"]',
        "  key:",
        "    | one",
        "    | two",
        '  empty: ""',
        "  gone: null   (web was never built.)",
        "",
        "CREATE_COMPLETE",
    ]


@pytest.mark.parametrize("form", ["text", "json", "github"])
def test_users_text_cannot_drive_a_terminal_or_a_workflow(printed, form):
    fields = ("message", "hint", "file", "snippet", "deploy_stderr")
    lines = printed(
        form,
        {CONTROLS: CONTROLS, "::warning::forged": [CONTROLS]},
        trace=(Frame(CONTROLS, 1, CONTROLS),),
        members=(CONTROLS,),
        blocked=(CONTROLS,),
        **dict.fromkeys(fields, CONTROLS),
    )
    assert all(line.isprintable() for line in lines)
    assert not any(line.lstrip().startswith("::warning") for line in lines)


def test_github_properties_and_messages_are_escaped(printed):
    assert printed("github", file="a,b:c%.yaml", message="100%0A")[0] == (
        "::error file=a%2Cb%3Ac%25.yaml,line=12,col=3,endColumn=6,title=deployment-failed::100%250A"
    )


def test_a_plan_shows_the_part_of_a_large_value_that_differs():
    old, new = ({"same": "x" * 200, "script": f"{'#' * 200} port={port}"} for port in (80, 81))
    change = {
        "resource": "web.config",
        "type": "OS::Heat::Value",
        "change": "replace",
        "because": "value cannot change",
        "certain": True,
        "contents_known": True,
        "properties": [{"name": "value", "old": old, "new": new, "known": True}],
        **dict.fromkeys(("retained", "holds_data", "irreversible", "runs_script"), False),
    }
    plan = {"changes": [change, change | {"change": "keep"}]}
    assert [click.unstyle(line).strip() for line in changes.plan(plan)] == [
        "! replace web.config   OS::Heat::Value   (value cannot change)",
        f'value.script: ...{"#" * 17} port=80" -> ...{"#" * 17} port=81"',
        "Dry run: 1 to replace, 1 to keep. Nothing was changed.",
    ]


SCRIPT_LINE = Related(
    "join.sh", 4, 3, "Line 5 of the script is written here.", Relation.SCRIPT, "  brew <tea>"
)


def test_a_related_place_is_printed_with_its_line(printed):
    lines = printed(deploy_stderr="5: brew: not found", related=(SCRIPT_LINE,))
    assert lines[6:8] == [
        "   --> join.sh:4:3   Line 5 of the script is written here.",
        "     4 |   brew <tea>",
    ]


def test_sarif_has_related_places_before_the_parents(printed):
    log = json.loads(
        "".join(printed("sarif", related=(SCRIPT_LINE,), trace=(Frame("main.yaml", 4, "nodes"),)))
    )
    first, parent = log["runs"][0]["results"][0]["relatedLocations"]
    assert first["physicalLocation"] == {
        "artifactLocation": {"uri": "join.sh"},
        "region": {"startLine": 4, "startColumn": 3},
    }
    assert parent["message"]["text"] == "Included by nodes"


def member_change(member, **changed):
    return {
        "resource": f"fleet.{member}",
        "family": "fleet.*",
        "member": str(member),
        "type": "OS::Nova::Server",
        "change": "add",
        "because": None,
        "certain": True,
        "contents_known": True,
        "properties": [
            {"name": "name", "old": None, "new": f"web-{member}"},
            {"name": "flavor", "old": None, "new": "m1.tiny"},
        ],
        **dict.fromkeys(("retained", "holds_data", "irreversible", "runs_script", "destroys"), False),
    } | changed


def test_a_plan_folds_like_members_and_leaves_out_the_odd_one():
    odd = {"change": "delete", "holds_data": True, "destroys": True, "properties": []}
    members = [member_change(number, **(odd if number == 7 else {})) for number in range(150)]
    assert [click.unstyle(line).strip() for line in changes.plan({"changes": members})] == [
        "+ add     fleet.*   OS::Nova::Server",
        "149 members: 0 to 6, 8 to 149",
        'name: "web-0"   (member 0; others differ)',
        'flavor: "m1.tiny"',
        "- delete  fleet.7   OS::Nova::Server   (ITS DATA IS LOST)",
        "Dry run: 149 to add, 1 to delete. Nothing was changed.",
    ]


def test_a_plans_summary_has_its_types_and_quotas():
    quotas = [
        {"name": "servers", "needed": 3, "complete": True, "used": 9, "limit": 10, "exceeded": True},
        {"name": "cores", "needed": 0, "complete": False, "used": 1_200, "limit": None, "exceeded": False},
    ]
    lines = changes.summary({"changes": list(map(member_change, range(3))), "quotas": quotas})
    assert [" ".join(click.unstyle(line).split()) for line in lines] == [
        *("Plan: 3 to add.", "+ add 3 OS::Nova::Server", ""),
        *("Quota Needs In use Limit", "servers 3 9 10 too small", "cores 0 or more 1,200 none"),
    ]
