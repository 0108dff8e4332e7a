"""A plug-in that declares a service and a kind of object of its own."""
# ruff: noqa: F811

from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from orchweb.resources.catalogue import stored_kind
from orchweb.stacks import operations
from orchweb.stacks.clouds import cloud_of
from orchweb.stacks.models import Intent
from orchweb.stacks.workers import orphans
from tests.resources.plugin_site import EXAMPLE, site  # noqa: F401
from tests.resources.support import diagnostics
from tests.support import hot, resource

QUEUES = (EXAMPLE["py"], {"Acme::Queues::Queue": "acme_notes:Queue"})
TEMPLATE = hot({"jobs": resource("Acme::Queues::Queue", name="jobs")})


@pytest.fixture
def stand_in(stand_in, site):
    stand_in.catalogue["acme-queues"] = f"{stand_in.url}/acme-queues/v1"
    site.install(*QUEUES)
    return stand_in


@pytest.fixture(params=["far", "local"])
def stack(request, stacks, far):
    return stacks.create(TEMPLATE, options=operations.Options(cloud=request.param))


def test_its_object_is_created_found_by_its_label_and_deleted(stacks, stack):
    cloud, queue, jobs = cloud_of(stack), stored_kind("queue"), stacks.resource(stack, "jobs")
    assert stack.state == "CREATE_COMPLETE"
    assert cloud.find(queue, str(jobs.pk))["id"] == jobs.physical_id
    assert cloud.resolve(queue, "jobs") == jobs.physical_id
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"
    assert cloud.objects(queue) == []


def test_a_create_whose_answer_is_lost_makes_one_object(stacks, stand_in, far, monkeypatch):
    monkeypatch.setattr("orchweb.resources.cloud_types.base.PAUSES", (0,))
    stand_in.fail("POST", "queues", takes_effect=True)
    stack = stacks.create(TEMPLATE, options=far)
    assert list(stand_in.things["queues"]) == [stacks.ids(stack)["jobs"]]


def test_a_late_object_is_swept_up_by_a_new_worker_once_the_package_is_back(stacks, stack, site):
    cloud, token = cloud_of(stack), uuid4()
    cloud.create(stored_kind("queue"), {"name": "late"}, str(token))
    intent = Intent.objects.create(
        root=stack, resource_id=token, kind="queue", token=str(token), sweep_at=timezone.now()
    )
    Intent.objects.update(created_at=timezone.now() - timedelta(days=2))
    site.remove()
    orphans.sweep(intent.pk)
    assert Intent.objects.exists()

    site.install(*QUEUES)
    orphans.sweep(intent.pk)
    assert [queue["name"] for queue in cloud.objects(stored_kind("queue"))] == ["jobs"]


def test_the_test_of_a_cloud_asks_its_service(member, stand_in, far):
    details = {finding.service: finding.detail for finding in operations.probe_cloud(member, far.cloud)}
    assert details["acme-queues"] == "Answers."


def test_it_cannot_declare_a_built_in_kind_anew(site):
    site.install(QUEUES[0].replace('ObjectKind("queue"', 'ObjectKind("server"'), QUEUES[1])
    assert [error.code for error in diagnostics(TEMPLATE)] == ["broken-plugin"]
    assert stored_kind("server").route.path == "servers"
