import pytest

from orchweb.hot.diagnostics.spelling import bounded_spelling, misspelling, nearest
from tests.growth import outgrowing
from tests.hot.support import check

SERVERS = [f"server_{number}" for number in range(40)]


@pytest.fixture(autouse=True)
def endless_budget(monkeypatch):
    """Counting calls is slow, and would use the time up."""
    monkeypatch.setattr("time.thread_time", lambda: 0)


@pytest.mark.parametrize("wrong", ["sevrer_{}", "my_server_{}"])
def test_each_of_many_wrong_names_is_not_compared_with_every_known_one(wrong):
    def validate(count):
        definition = "  server_{0}: {{type: OS::Heat::None, depends_on: " + wrong.format("{0}") + "}}\n"
        errors = check("resources:\n" + "".join(map(definition.format, range(count))))
        assert [error.hint for error in errors] == [f"Did you mean server_{n}?" for n in range(count)]

    assert outgrowing(validate, 64) == {}


@pytest.mark.parametrize("wrong", ["databse", "Data-Base", "primary_database", "volume_c", "ab_", "unheard"])
def test_many_earlier_mistakes_change_neither_a_correction_nor_its_certainty(wrong):
    known = [*SERVERS, "database", "primary_data", "volume_a", "volume_b", "ab", "ac"]
    alone = misspelling(wrong, known)
    with bounded_spelling():
        for name in SERVERS:
            nearest(f"{name}x", known)
        assert misspelling(wrong, known) == alone


def test_a_name_that_is_added_meanwhile_is_found():
    known = list(SERVERS)
    with bounded_spelling():
        assert nearest("databse", known) is None
        known.append("database")
        assert nearest("databse", known) == "database"
