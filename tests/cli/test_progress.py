"""On a terminal, the resources that are running are listed, but not the stacks that hold them."""

from unittest.mock import Mock

import pytest

from orchweb.cli.client.events import ProgressEvent
from orchweb.cli.client.live_progress import Board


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
