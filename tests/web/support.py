"""A signed-in client, and ways to read what a page says."""

import html
import re

from django.test import Client

from orchweb.stacks.models import Stack
from tests.support import eventually


def client_of(member, **options):
    client = Client(**options)
    client.force_login(member.user)
    return client


def text_of(response, region=None):
    """What a reader sees, with runs of space made single."""
    markup = response.text
    if region:
        markup = markup[markup.index(f'<section id="{region}"') :]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def answer_to(response):
    """What an Inspect form gets once a worker has dealt with it. Any other answer is left as it is."""
    if not response.get("Location", "").startswith("/inspect/"):
        return response
    return eventually(lambda: (later := response.client.get(response.url)).status_code != 202 and later)


def stack_at(response):
    response = answer_to(response)
    assert response.status_code == 302, text_of(response)
    return Stack.objects.get(pk=response.url.split("/")[2])


def url_of(stack, action=""):
    return f"/stacks/{stack.pk}/{action}"
