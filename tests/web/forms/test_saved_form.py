"""The forms that take files, after a reload, Back or a new sign-in."""

from urllib.parse import urlsplit
from uuid import uuid4

import pytest
from django.db import connection
from django.utils import timezone

from orchweb.accounts.models import Membership, Project, Role
from orchweb.stacks.storage.retention import purged
from orchweb.web import saved_forms
from orchweb.web.models import SavedForm
from orchweb.web.uploads import packing
from tests.heat.conftest import heat  # noqa: F401
from tests.support import hot, resource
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
        client.post(f"/stacks/new/?form={key}", {"save": "", "kept": ""})
    assert {saved.key for saved in SavedForm.objects.filter(member=member)} == set(keys[1:])


def test_no_secret_outlasts_the_create_however_it_was_given(client, member):
    hidden, plain = {"type": "string", "hidden": True}, {"type": "string"}
    parameters = dict.fromkeys(("field", "line", "filed", "pasted"), hidden) | dict.fromkeys("abc", plain)
    files = {
        "site/main.yaml": hot({"part": resource("part.yaml", pin={"get_param": "c"})}, parameters=parameters),
        "site/part.yaml": hot(parameters={"pin": hidden}),
        "site/env.yaml": "parameters: {filed: otter-before}",
        "site/unused.yaml": "parameters: {filed: otter-unused}",
    }
    form = FilesPage(client, f"/stacks/new/?form={uuid4()}").attach(folder=files)
    form.attach({"env.yaml": "parameters: {filed: otter-filed}"})
    typed = {"parameter.field": "otter-field", "parameter.a": "tin", "parameter.c": "otter-passed-on"}
    typed |= {"parameters": "line=otter-line\nb=gold", "environment": "parameters: {pasted: otter-pasted}"}
    stack_at(form.send(name="made", environments="site/env.yaml", **typed))

    saved = SavedForm.objects.get(member=member)
    attachments = packing.unpack(saved.files)
    assert "otter" not in f"{saved.fields} {attachments}"
    assert list(attachments.files) == ["site/main.yaml", "site/part.yaml"]
    assert (saved.fields["parameter.a"], saved.fields["parameters"]) == ("tin", "b=gold")
    back = client.get(form.url)
    assert "site/env.yaml held a secret, and was forgotten" in text_of(back)

    form.fields |= hidden_in(back)
    assert "site/env.yaml" in form.attach({"env.yaml": "parameters: {filed: again}"}).files


def test_a_root_that_is_forgotten_for_its_secret_leaves_no_other_template_in_its_place(client, member):
    parameters = {"key": {"type": "string", "hidden": True, "default": "x"}}
    files = {"site/main.yaml": hot({"part": resource("part.yaml")}, parameters=parameters)}
    form = FilesPage(client, f"/stacks/new/?form={uuid4()}").attach(folder=files | {"site/part.yaml": hot()})
    stack_at(form.send(name="made"))
    assert packing.unpack(SavedForm.objects.get(member=member).files).files == {}


def test_inspect_keeps_all_but_its_credentials_until_there_is_a_copy(client, member, heat, monkeypatch):  # noqa: F811
    monkeypatch.setenv("ORCHWEB_CLOUD_HOSTS", urlsplit(heat.url).netloc)
    heat.play("shop")
    form = FilesPage(client, f"/inspect/?form={uuid4()}").attach(folder={"site/main.yaml": MAIN})
    typed = {"stack": heat.name, "endpoint": heat.url}
    form.send(save="", token="made-up-token", clouds_yaml="made-up-password", **typed)

    assert "made-up" not in str(SavedForm.objects.get(member=member).fields)
    assert hidden_in(page := client.get(form.url))["kept"] == form.fields["kept"]
    assert f'value="{heat.url}"' in page.text
    assert "Go on with it" not in client.get("/stacks/new/").text

    stack_at(form.send(**typed))
    assert not SavedForm.objects.filter(member=member).exists()


def test_a_reader_s_locate_is_kept_and_no_other_form_of_theirs(member, join):
    reader, saved = client_of(join(member.project, Role.READER)), {"save": "", "kept": "", "reason": "Why"}
    urls = [f"{page}?form={uuid4()}" for page in ("/locate/", "/inspect/", "/stacks/new/")]
    assert [reader.post(url, saved).status_code for url in urls] == [204, 403, 403]
    assert "Why</textarea>" in (page := reader.get(urls[0])).text
    assert "Add the stack's templates" not in text_of(page)
