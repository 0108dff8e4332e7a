"""On a terminal, the resources that are running are listed, but not the stacks that hold them."""

from unittest.mock import Mock

import pytest

from orchweb.cli.client import progress, waits
from orchweb.cli.client.events import EventLog, ProgressEvent
from orchweb.cli.client.live_progress import Board
from orchweb.hot.diagnostics.report import Diagnostic, Report, Severity


def running(*names):
    return ProgressEvent.from_json(
        {
            "event_time": "2027-01-01T00:00:00Z",
            "address": ".".join(names),
            "resource_name": names[-1],
            "resource_status": "CREATE_IN_PROGRESS",
            "resource_status_reason": "state changed",
        }
    )


@pytest.mark.parametrize(
    ("events", "listed"),
    [
        ([running("tier"), running("tier", "web")], ["tier.web"]),
        ([running("tier"), running("tier", "web.example")], ["tier.web.example"]),
        ([running("web"), running("web.example")], ["web", "web.example"]),
    ],
)
def test_only_the_innermost_are_listed_whatever_dots_their_names_hold(events, listed):
    Board("stack", screen := Mock()).events(events)
    _spinner, *lines = screen.update.call_args.args[0].renderables
    assert [line.plain.strip() for line in lines] == listed


def test_a_terminal_shows_a_note_for_as_long_as_its_resource_runs():
    board = Board("stack", screen := Mock())
    board.events([running("a"), running("b")])
    board.notes({"a": "[red]Never.", "b": "[red]Never.", "done": "Stale."})
    assert screen.update.call_args.args[0].renderables[-1].plain == "a, b  [red]Never."


def test_a_log_has_each_note_once(capsys):
    log = EventLog("stack")
    log.notes({"a": "Never."})
    log.notes({"a": "Never.", "b": "Not yet."})
    assert capsys.readouterr().err.splitlines() == ["a  Never.", "b  Not yet."]


def test_a_servers_silence_is_news_only_once_it_has_had_time_to_boot(monkeypatch):
    stack = Mock()
    stack.waits.return_value = [
        {"address": "lost", "note": "Never.", "hopeless": True},
        {"address": "slow", "note": "Not yet.", "hopeless": False},
        {"address": "busy", "note": "", "hopeless": False},
    ]
    monkeypatch.setattr(waits, "ASK_SECONDS", 0)
    notes = waits.WaitNotes(stack)
    assert notes.due() == {"lost": "Never."}
    monkeypatch.setattr(waits, "BOOT_SECONDS", 0)
    assert notes.due() == {"lost": "Never.", "slow": "Not yet."}


def test_a_report_with_diagnostics_is_fetched_again_only_after_a_failure_and_at_the_end(monkeypatch, capsys):
    warning, error = (
        Diagnostic(Severity.WARNING, "drift", "Differs."),
        Diagnostic(Severity.ERROR, "x", "Broke."),
    )
    failure = {
        "id": "1",
        "event_time": "2027-01-01T00:00:00Z",
        "address": "disk",
        "resource_name": "disk",
        "resource_status": "UPDATE_FAILED",
        "resource_status_reason": "",
        "physical_resource_id": "",
        "links": [{"rel": "stack", "href": "/stacks/shop/1"}],
    }
    stack = Mock(cancelled_by=lambda: None, waits=list)
    stack.name = "shop"
    stack.is_running.side_effect = [True] * 20 + [False]
    stack.events.side_effect = [[]] * 10 + [[failure]] + [[]] * 12
    stack.report.side_effect = [
        Report("UPDATE_IN_PROGRESS", [warning]),
        Report("UPDATE_IN_PROGRESS", [warning, error]),
        Report("UPDATE_FAILED", [warning, error]),
    ]
    monkeypatch.setattr(progress, "FIRST_PAUSE", 0)
    monkeypatch.setattr(progress, "EVENTS_SECONDS", 0)
    assert progress.follow(stack).status == "UPDATE_FAILED"
    assert (stack.report.call_count, stack.events.call_count) == (3, 23)
    assert capsys.readouterr().err.count("Broke.") == 1
