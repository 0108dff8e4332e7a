import pytest
from django.contrib.auth.models import User

from orchweb.stacks.models import LocalFlavor, LocalImage, LocalQuota
from tests.resources.infrastructure import cause, server
from tests.resources.support import refusal
from tests.stacks.test_admin import signed_in
from tests.support import hot


@pytest.fixture
def add(member):
    """Add a row in the admin console. The catalogue is shared, so it is put back afterwards."""
    console = signed_in(User.objects.create_superuser(f"admin-{member.pk}"))

    def add(model, **fields):
        assert console.post(f"/admin/stacks/{model}/add/", fields).status_code == 302

    yield add
    for rows in (LocalFlavor.objects.exclude(name__startswith="m1."), LocalImage.objects, LocalQuota.objects):
        rows.all().delete()


def test_the_first_image_restricts_the_names(stacks, add):
    add("localimage", name="debian-13")
    assert refusal(stacks, hot({"box": server()})).hint == "Did you mean debian-13?"


def test_a_new_flavor_can_be_used_within_the_quota(stacks, add):
    add("localflavor", name="c6", vcpus=6, ram=512, disk=1)
    add("localquota", name="cores", limit=10)
    assert stacks.create(hot({"box": server(flavor="c6")})).state == "CREATE_COMPLETE"
    found = cause(stacks, stacks.create(hot({"box": server(flavor="c6")})))
    assert (
        found.message
        == "The cloud refused: Quota exceeded for cores: this would make 12, and the limit is 10."
    )
    assert found.path == "resources.box.properties.flavor"
