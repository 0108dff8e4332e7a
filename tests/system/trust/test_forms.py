"""What a form sends back is trusted no further than the page that it came from."""

from orchweb.accounts.models import Membership, Role
from orchweb.stacks.fields import cipher
from tests.support import Stacks, hot
from tests.web.editing.support import Tab
from tests.web.support import client_of, url_of


def test_a_form_acts_in_its_own_project_after_another_tab_has_entered_another(join):
    here, there, guest = join(role=Role.ADMIN), join(), join()
    Membership.objects.create(user=here.user, project=there.project, role=Role.ADMIN)
    client = client_of(here)
    client.get(url_of(Stacks(there).create(hot({}))))

    client.post("/members/", {"project": here.project_id, "username": guest.user.username, "role": "member"})

    assert {membership.project for membership in guest.user.memberships.all()} == {
        guest.project,
        here.project,
    }


def test_a_form_of_a_project_that_the_user_has_left_acts_in_no_other(join, member):
    response = client_of(member).post("/tokens/", {"project": join().project_id, "name": "ci", "days": 7})

    assert response.status_code == 404
    assert not member.tokens.exists()


def test_the_editor_decrypts_only_what_it_sealed(member, stacks):
    stack = stacks.create(hot({}, parameters={"word": {"type": "string", "default": ""}}))
    row_of_a_ledger = cipher().encrypt(b'{"word": "of another project"}').decode()

    response = Tab(client_of(member), stack, None).save(sealed=row_of_a_ledger)

    assert response.status_code == 400
    assert not stack.drafts.exists()


def test_the_forms_of_a_project_s_pages_name_it(join):
    admin = join(role=Role.ADMIN)
    client = client_of(admin)
    client.post("/tokens/", {"name": "ci", "days": 7})

    for url in ("/", "/members/", "/tokens/", "/clouds/", "/inspect/", "/stacks/new/"):
        page = client.get(url).text.partition("<main")[2]
        assert page.count(f'name="project" value="{admin.project_id}"') == page.count('method="post"') > 0
