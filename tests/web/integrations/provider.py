"""An OpenID Connect provider on loopback: django-oauth-toolkit, in a process of its own.

It knows the client `orchweb`, and requires PKCE. Its sign-in page takes any subject, with any claims.
"""

import json
import subprocess
import sys
from contextlib import contextmanager

import django
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from django.conf import settings
from django.http import HttpResponse, HttpResponseRedirect

CLIENT_ID, CLIENT_SECRET = "orchweb", "client-secret"
_SIGN_IN_PAGE = (
    '<form method="post"><label>Subject <input name="subject"></label><button>Go on</button></form>'
)
_claims = {}
urlpatterns = []


@contextmanager
def providing():
    """Give its issuer. That is another site than 127.0.0.1 to a browser, as a real one would be."""
    with subprocess.Popen([sys.executable, __file__], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield f"http://localhost:{int(process.stdout.readline())}/realm"
        finally:
            process.kill()


def _sign_in(request):
    from django.contrib.auth import get_user_model, login

    if request.method == "GET":
        return HttpResponse(_SIGN_IN_PAGE)
    user, _ = get_user_model().objects.get_or_create(username=request.POST["subject"])
    _claims[user.username] = {"sub": user.username} | json.loads(request.POST.get("claims", "{}"))
    login(request, user)
    return HttpResponseRedirect(request.GET["next"])


def _configure():
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    apps = ["django.contrib.auth", "django.contrib.contenttypes", "oauth2_provider"]
    settings.configure(
        SECRET_KEY="provider",
        ALLOWED_HOSTS=["localhost"],
        ROOT_URLCONF=__name__,
        LOGIN_URL="/sign-in/",
        STATIC_URL="/static/",
        INSTALLED_APPS=apps,
        MIGRATION_MODULES={app.rpartition(".")[2]: None for app in apps},
        DATABASES={
            "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "file:db?mode=memory&cache=shared"}
        },
        SESSION_ENGINE="django.contrib.sessions.backends.signed_cookies",
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
        ],
        TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}],
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        OAUTH2_PROVIDER={
            "OIDC_ENABLED": True,
            "OIDC_RSA_PRIVATE_KEY": key.decode(),
            "OAUTH2_VALIDATOR_CLASS": f"{__name__}.Validator",
            "SCOPES": {name: name for name in ("openid", "profile", "email")},
        },
    )
    django.setup()


if __name__ == "__main__":
    _configure()
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from django.urls import include, path
    from oauth2_provider.models import Application
    from oauth2_provider.oauth2_validators import OAuth2Validator
    from waitress import create_server

    class Validator(OAuth2Validator):
        def get_additional_claims(self, request):
            return _claims.get(request.user.username, {})

    urlpatterns += [path("sign-in/", _sign_in), path("realm/", include("oauth2_provider.urls"))]
    call_command("migrate", run_syncdb=True, verbosity=0, skip_checks=True)
    Application.objects.create(
        client_id=CLIENT_ID,
        client_secret=CLIENT_SECRET,
        client_type=Application.CLIENT_CONFIDENTIAL,
        authorization_grant_type=Application.GRANT_AUTHORIZATION_CODE,
        algorithm=Application.RS256_ALGORITHM,
        redirect_uris="http://127.0.0.1/oidc/callback/",  # On loopback, this allows any port.
    )
    server = create_server(get_wsgi_application(), host="127.0.0.1", port=0, threads=1)
    print(server.effective_port, flush=True)
    server.run()
