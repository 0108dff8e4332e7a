"""Changes the secret key."""

from orchweb import config
from orchweb.cli.data_folder import holding_data_dir, replace_file
from orchweb.cli.errors import CannotRunError, reading_settings
from orchweb.cli.server import load_django


def rotate(*, revoke_guests: bool) -> int:
    """The key file holds both keys until the end, so nothing is lost if this is cut short."""
    with reading_settings():
        keys = config.secret_keys()
    generated = not config.text("ORCHWEB_SECRET_KEY")
    if len(keys) == 1 and not (generated or revoke_guests):
        raise CannotRunError(
            "Set ORCHWEB_SECRET_KEY to the new key, and ORCHWEB_OLD_SECRET_KEYS to the old one."
        )
    with holding_data_dir():
        if generated:
            keys.insert(0, config.new_key())
            replace_file(config.key_file(), "\n".join(keys))
        load_django()
        count = _encrypt_again(revoke_guests)
        if generated:
            replace_file(config.key_file(), keys[0])
    return count


def _encrypt_again(revoke_guests: bool) -> int:
    from django.conf import settings

    from orchweb.cli.server.database import prepare_database, require_no_worker, using_database
    from orchweb.cloud.protocol import CloudError
    from orchweb.stacks.storage import key_rotation

    prepare_database()
    with using_database():
        if settings.DATABASE_URL:
            require_no_worker()
        try:
            return key_rotation.rotate(revoke_guests=revoke_guests)
        except CloudError as error:
            raise CannotRunError(str(error)) from error
