"""Django's settings. Everything that an operator may change comes from an `ORCHWEB_*` variable."""

import os
from pathlib import Path

import django_stubs_ext

from orchweb import config
from orchweb.hot.limits import Limits

django_stubs_ext.monkeypatch()

# A wheel holds templates/ and static/ inside the package; a checkout has them beside it.
_PACKAGE = Path(__file__).parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

SECRET_KEY = config.secret_key()
DEBUG = False

DATA_DIR = config.data_dir()
LIMITS = Limits.from_environ()
ENVIRONMENT_DIR = config.environment_dir()
PUBLIC_URL = os.environ.get("ORCHWEB_PUBLIC_URL", "").rstrip("/")
LOOPBACK_GUESTS = config.flag("ORCHWEB_LOOPBACK_GUESTS")
GRACE_SECONDS = config.seconds("ORCHWEB_GRACE_SECONDS", 10)
LEASE_SECONDS = config.seconds("ORCHWEB_LEASE_SECONDS", 30)

EXPOSED = bool(PUBLIC_URL or config.words("ORCHWEB_ALLOWED_HOSTS"))
"""Whether other machines are meant to reach this server. Listening beyond loopback sets it too."""
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *config.words("ORCHWEB_ALLOWED_HOSTS")]

INSTALLED_APPS = [
    "orchweb.accounts",
    "orchweb.stacks",
    "orchweb.inspections",
    "orchweb.api",
    "orchweb.web",
    "orchweb.cli",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "orchweb.api.middleware.api_versions",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "orchweb.web.middleware.protect_pages",
]

ROOT_URLCONF = "orchweb.urls"
LOGIN_URL = "web:sign-in"
WSGI_APPLICATION = "orchweb.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]

STATIC_URL = "static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True  # so that no collectstatic step is needed

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": config.database_file(),
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            "init_command": "PRAGMA journal_mode=WAL",
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATA_UPLOAD_MAX_MEMORY_SIZE = FILE_UPLOAD_MAX_MEMORY_SIZE = 2 * LIMITS.bundle_bytes
DATA_UPLOAD_MAX_NUMBER_FILES = 10_000  # The create form takes a whole folder.

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["orchweb.api.protocol.TokenAuthentication"],
    "DEFAULT_PARSER_CLASSES": ["orchweb.api.protocol.BoundedJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "orchweb.api.protocol.AlwaysJSON",
    "DEFAULT_SCHEMA_CLASS": "orchweb.api.openapi.Schema",
    "EXCEPTION_HANDLER": "orchweb.api.errors.respond",
    "UNICODE_JSON": False,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "orchweb",
    "DESCRIPTION": "Heat's v1 API, with orchweb's own routes beside it.",
    "VERSION": "v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

TIME_ZONE = "UTC"
USE_I18N = False

CELERY_BROKER_URL = "memory://localhost/"  # With no host, kombu warns at every start.
CELERY_BROKER_TRANSPORT_OPTIONS = {"polling_interval": 0.01}
CELERY_WORKER_PREFETCH_MULTIPLIER = 0
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_TASK_IGNORE_RESULT = True

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}
