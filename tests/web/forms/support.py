"""A page with a form that takes files, driven as its script drives it."""

import html
import json
import re

from django.core.files.uploadedfile import SimpleUploadedFile

from orchweb.web.uploads import packing
from tests.web.support import text_of


def _files(contents):
    return [
        SimpleUploadedFile(name, text if isinstance(text, bytes) else text.encode())
        for name, text in (contents or {}).items()
    ]


def upload(files=None, folder=None):
    """`files` are loose, and each path of `folder` starts with its name."""
    return {"files": _files(files), "folder": _files(folder), "paths": json.dumps(list(folder or ()))}


def under(name, files):
    return {f"{name}/{path}": text for path, text in files.items()}


def hidden_in(response):
    found = re.findall(
        rf'name="({packing.FILES}|{packing.ASIDE}|{packing.HISTORY})" value="([^"]*)"', response.text
    )
    return {name: html.unescape(text) for name, text in found}


class FilesPage:
    def __init__(self, client, url="/stacks/new/"):
        self.client, self.url, self.fields = client, url, {}

    def change(self, **fields):
        self.answer = self.client.post(self.url, self.fields | fields, headers={"X-Live": "1"})
        assert self.answer.status_code == 200
        form = self.answer.context["form"]
        self.fields |= hidden_in(self.answer) | {
            name: form[name].value() for name in ("root", "environments")
        }
        return self

    def attach(self, files=None, folder=None, **fields):
        return self.change(attach="", **upload(files, folder), **fields)

    def press(self, label):
        buttons = re.findall(
            r'<button [^>]*name="(\w+)"(?: value="([^"]*)")?[^>]*>(.*?)</button>', self.answer.text
        )
        [(name, value)] = [button[:2] for button in buttons if re.sub("<.*?>", "", button[2]) == label]
        return self.change(**{name: html.unescape(value)})

    def send(self, **fields):
        return self.client.post(self.url, self.fields | fields)

    @property
    def files(self):
        return {path: content.decode() for path, content in packing.unpack(self.fields).files.items()}

    @property
    def text(self):
        return text_of(self.answer)
