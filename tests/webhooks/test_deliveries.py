import logging
import socket
from concurrent import futures
from datetime import timedelta

import pytest
import standardwebhooks
from django.db import connection, transaction
from django.utils import timezone

from orchweb.inspections import operations as inspections
from orchweb.stacks import operations as stack_operations
from orchweb.stacks.guest_access import public_url
from orchweb.stacks.operations import Options
from orchweb.stacks.workers.activity import Activity
from orchweb.webhooks import couriers, operations, outcomes, transport
from orchweb.webhooks.models import HOSTS, Delivery, new_secret
from tests.cloud.credentials.support import Authority
from tests.support import Stacks, blueprint, eventually, hot, resource, stored_bytes
from tests.system.trust.world import SECRETS, reading
from tests.webhooks.support import CREDENTIAL, held, receiving

PASSWORD = "correct-horse-4711"
HIDDEN = {"password": {"type": "string", "hidden": True}}
FAILING = hot({"bad": resource("TestResource", fail=True)})
LEAKING = hot(
    {
        "box": resource(
            "OS::Nova::Server", image="debian", flavor="m1.tiny", user_data_format="SOFTWARE_CONFIG"
        ),
        "script": resource("SoftwareConfig", group="script", config='echo "denied: $pw" >&2; exit 3'),
        "job": resource(
            "SoftwareDeployment",
            server={"get_resource": "box"},
            config={"get_resource": "script"},
            input_values={"pw": {"get_param": "password"}},
        ),
    },
    parameters=HIDDEN,
)
WAITING = hot(
    {"handle": resource("WaitConditionHandle")}
    | {"wait": resource("WaitCondition", handle={"get_resource": "handle"}, timeout=600)}
)


def until(webhook, **fields):
    """Wait for such a delivery, and spare the wait for a sweep."""
    return eventually(lambda: couriers.dispatch() or webhook.deliveries.filter(**fields).first())


def told(webhook):
    """The type and the cause's code of each delivery, the earliest first."""
    messages = [delivery.message for delivery in webhook.deliveries.reverse()]
    return [(message["type"], (message["data"]["cause"] or {}).get("code")) for message in messages]


def test_a_nested_failure_is_told_once_signed_and_masked(member, stacks, webhook, receiver):
    main = hot({"node": resource("node.yaml", password={"get_param": "password"})}, parameters=HIDDEN)
    stack = stacks.create(main, {"node.yaml": LEAKING}, parameters={"password": PASSWORD})
    delivery = eventually(webhook.deliveries.filter(status="delivered").first)  # by the worker's own sweep

    [request] = receiver.received
    message, [first] = request.verified(webhook.secret), stacks.report(stack).diagnostics
    assert (request.path, request.headers["webhook-id"]) == (f"/hook/{CREDENTIAL}", str(delivery.pk))
    assert message["type"] == "stack.create.failed"
    assert message["data"] == {
        "project": {"id": member.project_id, "name": member.project.name},
        "stack": {
            "id": str(stack.pk),
            "name": stack.name,
            "cloud": "local",
            "origin": None,
            "rehearse": False,
        },
        "operation_id": stack.operation_id,
        "user": member.user.username,
        "status": "CREATE_FAILED",
        "reason": stack.reason,
        "cause": {
            "code": "deployment-failed",
            "message": first.message,
            "hint": first.hint,
            "resource": "node.job",
            "file": "node.yaml",
            "line": first.line,
            "stderr": "denied: ******\n",
        },
        "url": f"{public_url()}/stacks/{stack.pk}/",
    }
    assert PASSWORD.encode() not in request.body
    assert webhook.deliveries.count() == 1
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        request.verified(new_secret())
    stored = stored_bytes()
    assert [word for word in (webhook.secret, CREDENTIAL) if word.encode() in stored] == []


def test_each_operation_is_told_and_a_rollback_has_the_cause_that_it_undid(stacks, webhook):
    stack = stacks.create(hot())
    stacks.update(stack, FAILING, options=Options(disable_rollback=False))
    stacks.do("check", stack)
    stacks.do("delete", stack)
    assert told(webhook) == [
        ("stack.create.complete", None),
        ("stack.update.failed", "resource-failed"),
        ("stack.rollback.complete", "resource-failed"),
        ("stack.check.complete", None),
        ("stack.delete.complete", None),
    ]


def test_an_overtaken_operation_and_a_cancelled_one_are_told_once(member, stacks, webhook, settings):
    settings.GRACE_SECONDS = 0
    stack = stacks.start(WAITING)
    stack_operations.update(member, stack, blueprint(WAITING))
    stacks.do("cancel", stack, rollback=False)
    assert [event for event, _ in told(webhook)] == ["stack.create.failed", "stack.update.failed"]


def test_signals_nested_stacks_and_other_projects_are_not_told(join, stacks, webhook):
    main = hot({"handle": resource("WaitConditionHandle"), "inner": resource("inner.yaml")})
    stack = stacks.create(main, {"inner.yaml": hot()})
    stacks.signal(stack, "handle", {"status": "SUCCESS"})
    stacks.do("delete", stacks.wait(stack).children.get())
    Stacks(join()).create(hot())
    assert stack.operations.count() == 3
    assert told(webhook) == [("stack.create.complete", None)]


def test_the_operation_of_a_stack_in_heat_can_be_told_too(member, webhook):
    copy = inspections.save(member, reading())
    outcomes.notify(copy.operation)
    delivery = webhook.deliveries.get()
    data = delivery.message["data"]
    assert (data["status"], data["stack"]["origin"]) == ("CREATE_FAILED", copy.origin)
    assert data["cause"]["resource"] == "echo"
    assert SECRETS["foreign"] not in delivery.body


def test_a_failure_is_retried_after_longer_pauses_and_at_last_given_up(
    stacks, webhook, receiver, caplog, monkeypatch
):
    monkeypatch.setattr(couriers, "PAUSES", [timedelta(hours=hours) for hours in (1, 2, 4)])
    receiver.answers = [503] * 20
    stacks.create(hot())
    for tries, pause in enumerate(couriers.PAUSES, 1):
        delivery = until(webhook, tries=tries, answer="The answer was 503 Service Unavailable.")
        assert delivery.created_at + pause <= delivery.due_at <= timezone.now() + pause
        webhook.deliveries.update(due_at=timezone.now(), answer="")
    delivery = until(webhook, status="failed")

    assert (delivery.tries, delivery.due_at) == (len(couriers.PAUSES) + 1, None)
    assert len({(request.headers["webhook-id"], request.body) for request in receiver.received}) == 1
    [warning] = [record for record in caplog.records if record.name == couriers.logger.name]
    assert warning.levelno == logging.WARNING
    assert CREDENTIAL not in warning.getMessage()


def test_a_receiver_that_is_gone_is_not_tried_again(stacks, webhook, receiver):
    receiver.answers = [410]
    stacks.create(hot())
    assert until(webhook, status="failed").tries == 1


def test_a_try_that_was_lost_with_its_process_is_made_again(member, webhook, receiver):
    lost = Delivery.of(webhook, "stack.create.complete", timezone.now(), {})
    lost.tries, lost.due_at = 1, timezone.now() - timedelta(seconds=1)
    lost.save()
    assert until(webhook, status="delivered").tries == 2
    assert [request.headers["webhook-id"] for request in receiver.received] == [str(lost.pk)]


def dripping(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
    while not handler.server.released.wait(0.02):
        handler.wfile.write(b".")


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (302, "The answer was 302 Found. Redirects are not followed."),
        (307, "The answer was 307 Temporary Redirect. Redirects are not followed."),
        (599, "The answer was 599."),
        (lambda handler: None, "The receiver closed the connection with no answer."),
        (lambda handler: handler.wfile.write(b"SSH-2.0\r\n"), "The receiver did not answer in HTTP."),
    ],
)
def test_a_test_that_fails_says_why_in_our_own_words(member, webhook, receiver, answer, words):
    receiver.answers = [answer]
    operations.send_test(member, webhook)
    assert until(webhook, status="failed").answer == words
    assert len(receiver.received) == 1


@pytest.mark.parametrize("answer", [held, dripping])
def test_a_try_ends_at_its_deadline(member, webhook, receiver, monkeypatch, answer):
    monkeypatch.setattr(transport, "TIMEOUT_SECONDS", 0.2)
    receiver.answers = [answer]
    operations.send_test(member, webhook)
    assert until(webhook, status="failed").answer == "There was no answer in 0.2 seconds."


def test_a_closed_port_is_reported(member, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv(HOSTS, host := f"127.0.0.1:{closed.getsockname()[1]}")
        operations.send_test(member, webhook := operations.add(member, "down", f"https://{host}/"))
        assert until(webhook, status="failed").answer == "The connection failed: Connection refused."


def test_a_receiver_s_certificate_must_be_trusted(member, monkeypatch, tmp_path):
    authority = Authority(tmp_path / "authority.pem")
    monkeypatch.delenv("REQUESTS_CA_BUNDLE", raising=False)
    with receiving(authority) as receiver:
        monkeypatch.setenv(HOSTS, receiver.host)
        operations.send_test(member, webhook := operations.add(member, "private", receiver.url))
        assert "certificate is not trusted" in until(webhook, status="failed").answer

        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(authority.path))
        operations.send_test(member, webhook)
        until(webhook, status="delivered")
    assert len(receiver.received) == 1


def test_the_host_is_checked_again_at_each_try(stacks, webhook, receiver, monkeypatch):
    monkeypatch.delenv(HOSTS)
    stacks.create(hot())
    assert until(webhook, answer__contains=f"may not call {receiver.host}").status == "pending"
    assert receiver.received == []

    monkeypatch.setenv(HOSTS, receiver.host)
    webhook.deliveries.update(due_at=timezone.now())
    assert until(webhook, status="delivered").tries >= 2


def test_a_worker_that_stops_waits_for_the_answer_to_a_delivery(stacks, webhook, receiver, monkeypatch):
    monkeypatch.setattr(transport, "TIMEOUT_SECONDS", 600)
    monkeypatch.setattr(couriers, "activity", activity := Activity())
    receiver.answers = [held]
    stacks.create(hot())
    eventually(lambda: couriers.dispatch() or receiver.received)
    assert not activity.wait_until_idle(0)
    assert activity.busy == 0
    receiver.released.set()
    eventually(lambda: activity.wait_until_idle(0))
    assert webhook.deliveries.get().status == "delivered"


def test_a_slow_receiver_holds_up_no_stack_and_no_other_webhook(
    member, stacks, webhook, receiver, monkeypatch
):
    monkeypatch.setattr(transport, "TIMEOUT_SECONDS", 600)
    monkeypatch.setattr(couriers, "CLAIMED_FOR", timedelta(minutes=10))
    receiver.answers = [held]
    with receiving() as other:
        monkeypatch.setenv(HOSTS, f"{receiver.host} {other.host}")
        quick = operations.add(member, "quick", other.url)
        names = [stacks.create(hot()).name]
        eventually(lambda: couriers.dispatch() or receiver.received)
        names += [stacks.create(hot()).name for _ in range(2)]
        eventually(lambda: couriers.dispatch() or len(other.received) == 3)
    assert len(receiver.received) == 1

    receiver.released.set()
    eventually(lambda: len(receiver.received) == 3)
    for hook, requests in ((webhook, receiver.received), (quick, other.received)):
        assert [request.verified(hook.secret)["data"]["stack"]["name"] for request in requests] == names


def test_only_the_latest_deliveries_that_have_ended_are_kept(member, webhook, monkeypatch):
    monkeypatch.setattr(couriers, "KEPT", 2)
    waiting = webhook.deliveries.create(due_at=timezone.now() + timedelta(hours=1))
    sent = [until(webhook, pk=operations.send_test(member, webhook).pk, status="delivered") for _ in range(3)]
    eventually(lambda: webhook.deliveries.count() == 3)
    assert set(webhook.deliveries.all()) == {waiting, *sent[1:]}


def test_a_webhook_can_be_removed_while_a_delivery_is_being_stored(member, stacks, webhook):
    def remove():
        operations.remove(member, webhook)
        connection.close()

    stack = stacks.create(hot())
    with futures.ThreadPoolExecutor() as pool, transaction.atomic():
        outcomes.notify_of_drift(stack, [])
        futures.wait([removal := pool.submit(remove)], timeout=0.3)

    removal.result()
    assert not member.project.webhooks.exists()
