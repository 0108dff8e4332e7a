"""Django's settings. Everything that an operator may change comes from an `ORCHWEB_*` variable."""

from pathlib import Path
from urllib.parse import urlsplit

import dj_database_url
import django_stubs_ext

from orchweb import config
from orchweb.cloud.protocol import MAX_CALLS
from orchweb.cloud.sandbox import ScriptLimits
from orchweb.hot.limits import Limits

django_stubs_ext.monkeypatch()

# A wheel holds templates/ and static/ inside the package; a checkout has them beside it.
_PACKAGE = Path(__file__).parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

SECRET_KEY, *SECRET_KEY_FALLBACKS = config.secret_keys()
DEBUG = False

DATA_DIR = config.data_dir()
LIMITS = config.limits(Limits)
SCRIPT_LIMITS = config.limits(ScriptLimits, below=ScriptLimits.CEILING)
RUN_SCRIPTS = config.flag("ORCHWEB_RUN_SCRIPTS")
"""None leaves it to `EXPOSED`, which is not settled until the server listens."""
ALLOW_UNCONFINED_SCRIPTS = bool(config.flag("ORCHWEB_ALLOW_UNCONFINED_SCRIPTS"))
ENVIRONMENT_DIR = config.environment_dir()
PUBLIC_URL = config.public_url()
LOOPBACK_GUESTS = bool(config.flag("ORCHWEB_LOOPBACK_GUESTS"))
GRACE_SECONDS = config.seconds("ORCHWEB_GRACE_SECONDS", 10)
LEASE_SECONDS = config.seconds("ORCHWEB_LEASE_SECONDS", 30, least=1)
STOP_SECONDS = config.seconds("ORCHWEB_STOP_SECONDS", 10)
WORKER_THREADS = config.integer("ORCHWEB_WORKER_THREADS", 16, 4, 256)
CLOUD_CALLS = config.integer("ORCHWEB_CLOUD_CALLS", MAX_CALLS, 1, MAX_CALLS)
KEEP_EVENTS_DAYS = config.integer("ORCHWEB_KEEP_EVENTS_DAYS", 90, 0, 36_500)
KEEP_DELETED_DAYS = config.integer("ORCHWEB_KEEP_DELETED_DAYS", 30, 0, 36_500)
METRICS_TOKEN = config.text("ORCHWEB_METRICS_TOKEN")

EXPOSED = bool(PUBLIC_URL or config.words("ORCHWEB_ALLOWED_HOSTS"))
"""Whether other machines are meant to reach this server. Listening beyond loopback sets it too."""
ALLOWED_HOSTS = config.allowed_hosts()
if not all(map(config.is_loopback, ALLOWED_HOSTS)):
    config.require_tls()

BEHIND_TLS = PUBLIC_URL.startswith("https:")
TRUSTED_PROXY = config.address("ORCHWEB_TRUSTED_PROXY") or ("127.0.0.1" if BEHIND_TLS else None)
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_HSTS_INCLUDE_SUBDOMAINS = BEHIND_TLS
SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc or None
SECURE_HSTS_SECONDS = 365 * 86_400 if BEHIND_TLS else 0
SECURE_REDIRECT_EXEMPT = ["^(healthz|livez|readyz|metrics)$"]  # These are asked of each process directly.
SILENCED_SYSTEM_CHECKS = ["security.W021"]  # HSTS preloading is for the owner of the whole domain to ask for.
if not EXPOSED:  # These four ask for TLS, and nothing leaves this machine.
    SILENCED_SYSTEM_CHECKS += ["security.W004", "security.W008", "security.W012", "security.W016"]

INSTALLED_APPS = [
    "orchweb.accounts",
    "orchweb.stacks",
    "orchweb.webhooks",
    "orchweb.inspections",
    "orchweb.api",
    "orchweb.web",
    "orchweb.monitoring",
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
    "orchweb.monitoring.middleware.Observer",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "orchweb.api.middleware.api_versions",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "orchweb.web.repeats.ActOnce",
    "orchweb.web.middleware.SignInRequired",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "orchweb.web.middleware.protect_pages",
    "orchweb.web.middleware.lead_on_from_buttons",
    "orchweb.accounts.sign_ins.ThrottleMiddleware",
]

AUTHENTICATION_BACKENDS = [
    "orchweb.accounts.sign_ins.ThrottleBackend",
    "django.contrib.auth.backends.ModelBackend",
]
OPENID_PROVIDER = config.openid_provider()
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword")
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

DATABASE_URL = config.url("ORCHWEB_DATABASE_URL", "postgresql", "postgres")
if DATABASE_URL:
    config.require_extra("postgres", "psycopg", "ORCHWEB_DATABASE_URL")
    _database = dict(dj_database_url.parse(DATABASE_URL, "orchweb.database.postgresql"))
    if not _database["NAME"]:
        raise config.ConfigError("ORCHWEB_DATABASE_URL must end with the name of a database.")
    _database["OPTIONS"] = {
        "connect_timeout": 5,
        "tcp_user_timeout": 30_000,
        "keepalives_idle": 30,
        # A process that is paused in a transaction must not keep its locks for longer than its lease.
        "options": f"-c idle_in_transaction_session_timeout={round(max(LEASE_SECONDS, 5))}s",
        **_database.get("OPTIONS", {}),  # type: ignore[dict-item]
    }
else:
    _database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": config.database_file(),
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            "init_command": "PRAGMA journal_mode=WAL",
            # The driver would keep 128 for each thread, and one that writes many rows has megabytes.
            "cached_statements": 0,
        },
    }
DATABASES = {"default": _database | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATA_UPLOAD_MAX_MEMORY_SIZE = FILE_UPLOAD_MAX_MEMORY_SIZE = 2 * LIMITS.bundle_bytes
DATA_UPLOAD_MAX_NUMBER_FILES = 10_000  # The create form takes a whole folder.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000  # The forms have a field for each parameter.

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["orchweb.api.authentication.TokenAuthentication"],
    "DEFAULT_PARSER_CLASSES": ["orchweb.api.parsers.BoundedJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["orchweb.api.renderers.HeatRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "orchweb.api.parsers.AlwaysJSON",
    "DEFAULT_SCHEMA_CLASS": "orchweb.api.openapi.schema.Schema",
    "EXCEPTION_HANDLER": "orchweb.api.errors.respond",
    "UNICODE_JSON": False,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "orchweb",
    "DESCRIPTION": "Heat's v1 API, with orchweb's own routes beside it.",
    "VERSION": "v1",
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

TIME_ZONE = "UTC"
USE_I18N = False

BROKER_URL = config.url("ORCHWEB_BROKER_URL", "redis", "rediss", "amqp", "amqps")
if BROKER_URL and not DATABASE_URL:
    raise config.ConfigError(
        "Workers that share ORCHWEB_BROKER_URL need PostgreSQL. Set ORCHWEB_DATABASE_URL."
    )
if BROKER_URL.startswith("redis"):
    config.require_extra("redis", "redis", "ORCHWEB_BROKER_URL")
CELERY_BROKER_URL = BROKER_URL or "memory://localhost/"  # With no host, kombu warns at every start.
CELERY_BROKER_TRANSPORT = None if BROKER_URL else "orchweb.stacks.workers.transport:Transport"
CELERY_BROKER_CONNECTION_TIMEOUT = 2
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CHANNEL_ERROR_RETRY = True
CELERY_TASK_PUBLISH_RETRY_POLICY = {"max_retries": 1, "interval_start": 0}  # The sweeper makes up for a loss.
CELERY_BROKER_TRANSPORT_OPTIONS = {"max_retries": 0, "socket_timeout": 5, "socket_connect_timeout": 2}
# Installations that share a broker must not take each other's messages.
CELERY_TASK_DEFAULT_QUEUE = f"orchweb.{Path(str(_database['NAME'])).stem}"
CELERY_WORKER_PREFETCH_MULTIPLIER = 0
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_TASK_IGNORE_RESULT = True

_FORMAT = config.choice("ORCHWEB_LOG_FORMAT", "text", "json")
_LEVEL = config.choice("ORCHWEB_LOG_LEVEL", "warning", "info", "error").upper()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"()": "orchweb.logs.TextFormatter"},
        "json": {"()": "orchweb.logs.JsonFormatter"},
    },
    "filters": {
        "no_outage": {
            "()": "django.utils.log.CallbackFilter",
            "callback": "ext://orchweb.database.is_no_outage",
        }
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": _FORMAT, "level": _LEVEL}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "orchweb": {"level": _LEVEL},
        "django.request": {"level": "ERROR", "filters": ["no_outage"]},
        "waitress.queue": {"level": "ERROR"},
    },
}
