"""PostgreSQL and a broker, when `.ci/services run` has started them. Without it, tests use SQLite."""

import os
import secrets
import subprocess

from tests import CHECKOUT

DATABASE_URL = os.environ.get("TEST_DATABASE_URL", "")
BROKER_URL = os.environ.get("TEST_BROKER_URL", "")
BROKER = "redis" if BROKER_URL.startswith("redis") else "rabbitmq"


def new_installation():
    """The variables for an empty database, and so a queue, that nothing else uses."""
    if not DATABASE_URL:
        return {}
    import psycopg

    name = f"test_{secrets.token_hex(6)}"
    with psycopg.connect(DATABASE_URL, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
    return {
        "ORCHWEB_DATABASE_URL": f"{DATABASE_URL.rpartition('/')[0]}/{name}",
        "ORCHWEB_BROKER_URL": BROKER_URL,
        "ORCHWEB_SECRET_KEY": secrets.token_hex(32),
    }


def control(verb, name):
    subprocess.run([CHECKOUT / ".ci/services", verb, name], check=True)


def dump(database_url):
    """All that a PostgreSQL database holds, or nothing if the URL is empty."""
    return subprocess.check_output(["pg_dump", database_url]) if database_url else b""
