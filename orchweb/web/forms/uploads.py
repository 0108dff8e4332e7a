"""The files attached to a form, which travel back and forth in a hidden field, so a refusal loses none."""

import base64
import json
import posixpath
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from django.conf import settings
from django.core.exceptions import BadRequest
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest

from orchweb.hot.collect import as_text, looks_like_environment, looks_like_template
from orchweb.hot.loading.loader import parse_json
from orchweb.web.forms.archives import UploadError, too_large, unpack

_YAML = (".yaml", ".yml", ".template", ".json", ".env", ".hot")


@dataclass
class Attachments:
    files: dict[str, bytes] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    @classmethod
    def of_request(cls, request: HttpRequest) -> Self:
        try:
            kept = parse_json(request.POST.get("kept") or "{}")
            attached = cls({_normalised(name): base64.b64decode(content) for name, content in kept.items()})
            # Django drops an upload's folders, so the page's script sends them beside it.
            sent_paths = parse_json(request.POST.get("paths") or "[]")
            paths = [_normalised(path.partition("/")[2]) for path in sent_paths]
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise BadRequest("The form's hidden fields are damaged.") from None
        in_folder = request.FILES.getlist("folder")
        if len(paths) != len(in_folder):
            paths = [str(upload.name) for upload in in_folder]
        try:
            attached._add(dict(zip(paths, in_folder, strict=True)), request.FILES.getlist("files"))
        except UploadError as refusal:
            attached.problems.append(str(refusal))
        removed = set(request.POST.getlist("remove"))
        attached.files = {
            name: attached.files[name] for name in sorted(attached.files) if not removed & {name, "/"}
        }
        return attached

    def _add(self, in_folder: "dict[str, UploadedFile[bytes]]", loose: "list[UploadedFile[bytes]]") -> None:
        """Add every upload, or none. A zip inside a folder is only a file, which a template may read."""
        zips = [upload for upload in loose if str(upload.name).lower().endswith(".zip")]
        plain = {self._path_for(str(upload.name)): upload for upload in loose if upload not in zips}
        uploads = in_folder | plain
        room = settings.LIMITS.bundle_bytes - sum(upload.size or 0 for upload in uploads.values())
        if room < 0:
            raise too_large("The size of the files")
        added = {name: upload.read() for name, upload in uploads.items()}
        for upload in zips:
            unpacked = unpack(str(upload.name), upload, room)
            room -= sum(map(len, unpacked.values()))
            added |= unpacked
        if sum(len(content) for name, content in self.files.items() if name not in added) > room:
            raise too_large("The size of the files")
        self.files |= added

    def _path_for(self, name: str) -> str:
        """A file that is sent again replaces its namesake, even one in a subfolder."""
        namesakes = [path for path in self.files if posixpath.basename(path) == name]
        return namesakes[0] if len(namesakes) == 1 else name

    @property
    def sizes(self) -> list[tuple[str, int]]:
        return [(name, len(content)) for name, content in self.files.items()]

    @property
    def packed(self) -> str:
        return json.dumps({name: base64.b64encode(content).decode() for name, content in self.files.items()})

    @cached_property
    def _texts(self) -> dict[str, str]:
        return {name: as_text(content) for name, content in self.files.items() if name.endswith(_YAML)}

    @cached_property
    def templates(self) -> list[str]:
        return [name for name, text in self._texts.items() if looks_like_template(text)]

    @cached_property
    def environments(self) -> list[str]:
        return [name for name, text in self._texts.items() if looks_like_environment(text)]

    @property
    def possible_roots(self) -> list[str]:
        """A broken template may not look like one, and still deserves its diagnostic."""
        others = self._texts.keys() - set(self.environments)
        return sorted(others, key=lambda name: (name.count("/"), name)) or list(self.files)

    @cached_property
    def likely_root(self) -> str | None:
        candidates = self.possible_roots
        if "main.yaml" in candidates:
            return "main.yaml"
        if len(candidates) > 1:
            named = set(re.findall(r"[\w.-]+", "\n".join(self._texts.values())))
            candidates = [name for name in self.templates if posixpath.basename(name) not in named]
        return candidates[0] if len(candidates) == 1 else None


def name_from(root: str, path: str) -> str:
    """The name by which the template at `root` refers to the attached file at `path`."""
    return posixpath.relpath(f"/{path}", f"/{posixpath.dirname(root)}")


def path_from(root: str, name: str) -> str:
    """The reverse of `name_from`."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(root), name))


def _normalised(path: str) -> str:
    """A name is only ever a key, but one that is not normal could never be referred to."""
    return posixpath.normpath(f"/{path}").lstrip("/") or "unnamed"
