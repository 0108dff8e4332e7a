"""Lists stay quick in a crowded database. SQLite plans alike for a small one, so its plans show that."""

from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client

from tests.support import hot


@pytest.fixture
def plans():
    """The steps of every query that a page makes. PostgreSQL's depend on its statistics, and are left out."""

    def plans(client, path):
        queries = []

        def note(execute, sql, parameters, *rest):
            queries.append((sql, parameters))
            return execute(sql, parameters, *rest)

        with connection.execute_wrapper(note):
            assert client.get(path).status_code == 200
        with connection.cursor() as cursor:
            return [
                step
                for sql, parameters in queries
                if connection.vendor == "sqlite"
                for *_, step in cursor.execute(f"EXPLAIN QUERY PLAN {sql}", parameters).fetchall()
            ]

    return plans


def test_the_list_of_stacks_reads_no_nested_stack_and_sorts_nothing(client, stacks, plans):
    stacks.create(hot())
    steps = plans(client, "/")
    assert [step for step in steps if "stacks_stack_project_id" in step or "PART OF ORDER BY" in step] == []


def test_the_consoles_list_of_resources_does_not_read_them_all(backend, plans):
    console = Client()
    console.force_login(User.objects.create_superuser(f"root-{uuid4().hex[:8]}"))
    assert "SCAN stacks_resource" not in plans(console, "/admin/stacks/resource/")
