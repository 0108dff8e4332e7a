"""A form that is sent twice, by a second click or a reload, acts once and gets its first answer again.

Django masks the CSRF token anew for each page that it renders, so two posts are the same submission only
if they came from one showing of a form with the same values in it. No form has to do anything to take part.
Where `js/sending.js` sends one for the user, it says so with the header `X-Submitted`.
"""

import hashlib
from collections.abc import Iterator
from datetime import timedelta
from time import monotonic, sleep

from django.contrib import messages
from django.contrib.messages.storage.base import Message
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin

from orchweb.accounts.new_secrets import said_instead
from orchweb.web.models import Submission

KEPT_FOR = timedelta(days=7)
WAIT_SECONDS = 30
ABANDONED_AFTER = timedelta(minutes=10)
"""A submission that has no answer by then was cut off with its process."""

_MASKED_TOKEN_LENGTH = 64
_CLAIM = "orchweb.submission"
_STILL_AT_WORK = "That was sent already, and is still being worked on. It was not done a second time."


class ActOnce(MiddlewareMixin):
    """It comes before the check of the sign-in, which the first submission may have ended."""

    def process_view(self, request: HttpRequest, *view: object) -> HttpResponse | None:
        if not (key := _key_of(request)):
            return None
        deadline = monotonic() + WAIT_SECONDS
        while monotonic() < deadline:
            first = Submission.objects.filter(key=key).first()
            if first and first.location:
                return _answer_again(request, first.location, first.messages)
            if first and first.sent_at > timezone.now() - ABANDONED_AFTER:
                sleep(0.1)
            elif first:
                first.delete()
            elif not request.user.is_authenticated or _claim(request, key):
                return None
        return _answer_again(request, reverse("web:stacks"), [(messages.INFO, _STILL_AT_WORK)])

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        """A refusal, or a page that only shows something, is not remembered: that form may be sent again."""
        if (claim := request.META.get(_CLAIM)) is None:
            return response
        location = response.url if isinstance(response, HttpResponseRedirect) else None
        if instead := said_instead(request):
            claim.location, claim.messages = location or request.get_full_path(), [(messages.INFO, instead)]
        elif location:
            said = [(message.level, str(message)) for message in _unshown(request)]
            if all(level < messages.ERROR for level, _ in said):
                claim.location, claim.messages = location, said
        if claim.location:
            claim.save()
        else:
            claim.delete()
        return response


def _key_of(request: HttpRequest) -> str | None:
    """None for what no person sent: a script's own requests, and any that come from no page."""
    match = request.resolver_match
    if request.method != "POST" or not match or match.app_name not in ("web", "admin"):
        return None
    headers = request.headers
    is_by_script = headers.get("Sec-Fetch-Mode", "navigate") != "navigate" or "X-Live" in headers
    if is_by_script and "X-Submitted" not in headers:
        return None
    if len(request.POST.get("csrfmiddlewaretoken", "")) != _MASKED_TOKEN_LENGTH:
        return None
    sent = (request.get_full_path(), sorted(request.POST.lists()), list(_file_digests(request)))
    return salted_hmac("orchweb.submission", ascii(sent), algorithm="sha256").hexdigest()


def _file_digests(request: HttpRequest) -> Iterator[tuple[str, str | None, str]]:
    for field, uploads in request.FILES.lists():
        for upload in uploads:
            digest = hashlib.sha256()
            for chunk in upload.chunks():
                digest.update(chunk)
            upload.seek(0)
            yield field, upload.name, digest.hexdigest()


def _claim(request: HttpRequest, key: str) -> bool:
    try:
        with transaction.atomic():
            Submission.objects.filter(sent_at__lt=timezone.now() - KEPT_FOR).delete()
            request.META[_CLAIM] = Submission.objects.create(key=key)
    except IntegrityError:
        return False
    return True


def _unshown(request: HttpRequest) -> list[Message]:
    storage = messages.get_messages(request)
    waiting = list(storage)
    storage.used = False  # type: ignore[union-attr]
    return waiting


def _answer_again(request: HttpRequest, location: str, said: list[tuple[int, str]]) -> HttpResponse:
    waiting = {str(message) for message in _unshown(request)}
    for level, text in said:
        if text not in waiting:
            messages.add_message(request, level, text)
    return HttpResponseRedirect(location)
