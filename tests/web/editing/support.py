"""Works the editor as its page's script does."""

import html
import re

from tests.web.support import text_of, url_of


def field_in(response, name):
    return html.unescape(re.search(rf'name="{re.escape(name)}" value="([^"]*)"', response.text)[1])


class Tab:
    """One file of a stack, or with None its parameters, open in the editor."""

    def __init__(self, client, stack, file="main.yaml", **query):
        self.client, self.stack = client, stack
        subject = {"parameter": ""} if file is None else {"file": file}
        self.page = client.get(url_of(stack, "edit/"), subject | query)
        self.fields = {name: field_in(self.page, name) for name in ("base", "running", "stamp", "sealed")}
        if file is not None:
            shown = re.search(r'<textarea name="text"[^>]*>\n(.*?)</textarea>', self.page.text, re.DOTALL)[1]
            self.text, self.fields["file"] = re.sub("\r\n?", "\n", html.unescape(shown)), file

    def save(self, **fields):
        response = self.client.post(url_of(self.stack, "edit/save/"), self.fields | fields)
        if response.status_code == 200:
            self.fields["stamp"] = response.json()["stamp"]
        return response

    def type(self, text):
        self.text = text
        return self.save(text=text.replace("\n", "\r\n"))

    def replace(self, old, new):
        assert old in self.text
        return self.type(self.text.replace(old, new))

    def set(self, unset=(), **values):
        return self.save(unset=list(unset), **{f"parameter.{name}": text for name, text in values.items()})


def press(client, stack, verb, **fields):
    return client.post(url_of(stack, "edit/draft/"), {"do": verb, **fields}, follow=True)


def problems(client, stack):
    return text_of(client.get(url_of(stack, "edit/problems/")))


def preview(client, stack):
    return client.get(url_of(stack, "edit/preview/"))


def apply(client, stack, previewed=None):
    stamp = field_in(previewed or preview(client, stack), "stamp")
    return client.post(url_of(stack, "edit/preview/"), {"stamp": stamp})
