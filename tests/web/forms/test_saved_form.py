"""New stack after a reload, Back or a new sign-in."""

from uuid import uuid4

import pytest
from django.db import connection
from django.utils import timezone

from orchweb.accounts.models import Membership, Project
from orchweb.stacks.storage.retention import purged
from orchweb.web import saved_forms
from orchweb.web.models import SavedForm
from tests.support import hot
from tests.web.forms.support import FilesPage, hidden_in
from tests.web.support import client_of, stack_at, text_of

MAIN = hot(parameters={"key": {"type": "string", "hidden": True}})
TYPED = {"name": "half-done", "parameter.key": "made-up-otter", "timeout_mins": "7"}


@pytest.fixture
def form(client, member):
    form = FilesPage(client, f"/stacks/new/?form={uuid4()}").attach(folder={"site/main.yaml": MAIN})
    assert form.send(save="", project=member.project_id, **TYPED).status_code == 204
    return form


def test_a_new_session_finds_the_form_in_its_own_project(form, member, join):
    first = join().project
    Project.objects.filter(pk=first.pk).update(name=f"0-{first.pk}")
    Membership.objects.create(user=member.user, project=first)

    page = client_of(member).get(form.url)

    assert hidden_in(page)["kept"] == form.fields["kept"]
    assert [text for text in (*TYPED.values(), member.project_id) if f'value="{text}"' not in page.text] == []


def test_no_other_user_and_no_reader_of_the_database_finds_anything(form, member, join):
    teammate = client_of(join(member.project))
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM web_savedform")
        seen = teammate.get(form.url).text + teammate.get("/stacks/new/").text + str(cursor.fetchall())

    assert [text for text in ("half-done", "made-up-otter", "site/main.yaml") if text in seen] == []


def test_a_blank_form_offers_the_unfinished_one_until_that_makes_a_stack(form, client):
    assert form.url in client.get("/stacks/new/").text

    assert stack_at(form.send(**TYPED)).timeout_mins == 7

    assert form.url not in client.get("/stacks/new/").text
    assert "The stack half-done was made from this form" in text_of(client.get(form.url))


def test_files_stay_when_only_fields_are_saved_and_are_asked_for_once_they_are_gone(form, client, member):
    client.post(form.url, {"save": "", "name": "renamed"})
    assert hidden_in(client.get(form.url))["kept"] == form.fields["kept"]

    SavedForm.objects.filter(member=member).delete()
    assert client.post(form.url, {"save": ""}).status_code == 205


def test_forms_are_forgotten_by_age_and_by_number(form, client, member, monkeypatch):
    SavedForm.objects.filter(member=member).update(saved_at=timezone.now() - SavedForm.KEPT_FOR)
    assert "half-done" not in client.get(form.url).text
    purged.send(None)
    assert not SavedForm.objects.filter(member=member).exists()

    monkeypatch.setattr(saved_forms, "MOST_EACH", 2)
    keys = [uuid4() for _ in range(3)]
    for key in keys:
        saved_forms.save(member, key, {}, {})
    assert {saved.key for saved in SavedForm.objects.filter(member=member)} == set(keys[1:])
