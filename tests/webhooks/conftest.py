import pytest

from orchweb.accounts.models import Role
from orchweb.webhooks import operations
from orchweb.webhooks.models import HOSTS
from tests.webhooks.support import receiving, remove_webhooks


@pytest.fixture
def member(join):
    admin = join(role=Role.ADMIN)
    yield admin
    remove_webhooks(admin)


@pytest.fixture
def receiver(monkeypatch):
    with receiving() as receiver:
        monkeypatch.setenv(HOSTS, receiver.host)
        yield receiver


@pytest.fixture
def webhook(member, receiver):
    return operations.add(member, "chat", receiver.url)
