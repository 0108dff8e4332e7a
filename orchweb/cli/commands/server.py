"""Commands for the server's own machine."""

import os
import shlex

import click

from orchweb.cli.data_folder import server_address
from orchweb.cli.server import load_django


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free port."
)
@click.option("--no-worker", is_flag=True, help="Leave the work to `orchweb worker` processes.")
def serve(host: str, port: int, no_worker: bool) -> None:
    """Run the dashboard, the API and a worker.

    It runs on Linux, and so on Windows only inside WSL.
    """
    load_django()
    from orchweb.cli.server import processes

    processes.serve(host.strip("[]") or "127.0.0.1", port, with_worker=not no_worker)


@click.command()
def login() -> None:
    """Print a one-time link that signs in to the dashboard."""
    address = server_address()
    load_django()
    from orchweb.cli.server.credentials import sign_in_link

    click.echo(sign_in_link(address))


@click.command()
@click.option("--password", is_flag=True, help="Give a user name and password instead of a token.")
def env(password: bool) -> None:
    """Print shell exports for the openstack client.

    Use them with: eval "$(orchweb env)"
    """
    url = server_address().url
    load_django()
    exports = _password_exports(url) if password else _token_exports(url)
    # What is left from another cloud would win over these, or be refused beside them.
    leftovers = {name for name in os.environ if name.startswith("OS_") and name.isidentifier()}
    click.echo(f"unset {' '.join(sorted({'OS_CLOUD', *leftovers} - exports.keys()))};")
    for name, value in exports.items():
        click.echo(f"export {name}={shlex.quote(value)}")


def _token_exports(url: str) -> dict[str, str]:
    from orchweb.cli.server.credentials import owner_token

    owner = owner_token()
    return {
        "OS_AUTH_TYPE": "admin_token",
        "OS_ENDPOINT": f"{url}/v1/{owner['project']}",
        "OS_TOKEN": owner["token"],
    }


def _password_exports(url: str) -> dict[str, str]:
    from orchweb.cli.server.credentials import service_account

    account, password = service_account()
    return {
        "OS_AUTH_TYPE": "password",
        "OS_AUTH_URL": f"{url}/identity/v3",
        "OS_IDENTITY_API_VERSION": "3",
        "OS_USERNAME": account.user.username,
        "OS_PASSWORD": password,
        "OS_PROJECT_NAME": account.project.name,
        "OS_USER_DOMAIN_NAME": "Default",
        "OS_PROJECT_DOMAIN_NAME": "Default",
    }


@click.command()
def worker() -> None:
    """Run a worker, beside `orchweb serve --no-worker`.

    It needs ORCHWEB_DATABASE_URL and ORCHWEB_BROKER_URL. Run as many as you like.
    """
    load_django()
    from orchweb.cli.server import processes

    processes.work()


@click.command()
def purge() -> None:
    """Forget old events and deleted stacks now. Workers do so every hour."""
    load_django()
    from orchweb.cli.server.database import prepare_database, using_database
    from orchweb.stacks.storage import retention

    prepare_database()
    with using_database():
        counts = retention.purge()
    click.echo(f"Purged {', '.join(f'{name}: {count}' for name, count in counts.items())}.")


@click.command()
@click.option(
    "--revoke-guests", is_flag=True, help="Also refuse the signal URLs and polling keys that servers hold."
)
def rotate_key(revoke_guests: bool) -> None:
    """Encrypt all that is stored with a new key. Stop every server and worker first.

    A generated key is replaced. If you set ORCHWEB_SECRET_KEY, set it to the new key, and
    ORCHWEB_OLD_SECRET_KEYS to the old one.
    """
    from orchweb.cli.server.key_rotation import rotate

    click.echo(f"{rotate(revoke_guests=revoke_guests)} rows now use the new key. The old one is not needed.")
