"""An editor's end of the protocol, on the real command."""

import json
import os
import subprocess
import threading
from itertools import count
from queue import Queue

from tests.cli.support import ORCHWEB
from tests.support import PATIENCE


class Client:
    def __init__(self, folder, capabilities=None, command=(ORCHWEB, "lsp"), **variables):
        pipe, self._ids, self._versions = subprocess.PIPE, count(1), count(1)
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=os.environ | variables)
        self._messages, self.published, self.told = Queue(), {}, []
        threading.Thread(target=self._read, daemon=True).start()
        root = folder and folder.as_uri()
        self.request("initialize", processId=None, rootUri=root, capabilities=capabilities or {})
        self.notify("initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def _read(self):
        while header := self.process.stdout.readline():
            while self.process.stdout.readline().strip():
                pass
            self._messages.put(json.loads(self.process.stdout.read(int(header.split(b":")[1]))))
        self._messages.put(None)

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def _next(self):
        message = self._messages.get(timeout=PATIENCE)
        assert message, "The server has ended."
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published[message["params"]["uri"]] = message["params"]
        elif message.get("method") == "window/showMessage":
            self.told.append(message["params"]["message"])
        return message

    def notify(self, method, **params):
        self._send(method=method, params=None if method == "exit" else params)

    def request(self, method, **params):
        """The result, or else the error."""
        self._send(id=(number := next(self._ids)), method=method, params=params or None)
        while (message := self._next()).get("id") != number:
            pass
        return message.get("error") or message["result"]

    def ask(self, method, uri, line, character, **params):
        position = {"line": line, "character": character}
        return self.request(f"textDocument/{method}", textDocument={"uri": uri}, position=position, **params)

    def open(self, uri, text):
        document = {"uri": uri, "languageId": "yaml", "version": next(self._versions), "text": text}
        self.notify("textDocument/didOpen", textDocument=document)
        return document["version"]

    def change(self, uri, text):
        document = {"uri": uri, "version": next(self._versions)}
        self.notify("textDocument/didChange", textDocument=document, contentChanges=[{"text": text}])
        return document["version"]

    def diagnostics(self, uri, version=None, codes=None):
        """Wait for those of a version of the file, or for those with exactly these codes."""
        while True:
            latest = self.published.get(uri, {})
            found = [diagnostic["code"] for diagnostic in latest.get("diagnostics", ())]
            if latest and version in (None, latest.get("version")) and codes in (None, found):
                return latest["diagnostics"]
            self._next()
