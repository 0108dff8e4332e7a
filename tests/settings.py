"""The real settings, on a data directory and a database of this test process's own."""

import atexit
import os
import shutil
import tempfile

from tests.services import new_installation

for name in [name for name in os.environ if name.startswith(("ORCHWEB_", "OS_"))]:
    del os.environ[name]
os.environ["ORCHWEB_DATA_DIR"] = tempfile.mkdtemp(prefix="orchweb-tests-")
atexit.register(shutil.rmtree, os.environ["ORCHWEB_DATA_DIR"], ignore_errors=True)
os.environ.update(_installation := new_installation())

from orchweb.settings import *  # noqa: E402, F403

for name in _installation:  # The servers that tests start get their own.
    del os.environ[name]

ALLOWED_HOSTS = [*ALLOWED_HOSTS, "testserver"]  # noqa: F405
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Otherwise each new test client indexes all the static files.
