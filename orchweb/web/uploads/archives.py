"""Lists an uploaded zip. Nothing is written to disk, and no header is taken on trust."""

import posixpath
import re
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from orchweb.web.uploads.paths import normalised, top_of
from orchweb.web.uploads.selection import Offer

_ENCRYPTED, _SAYS_UTF8 = 0x1, 0x800
_ESCAPES = re.compile(r"^/|^[A-Za-z]:|(^|/)\.\.(/|$)")
_CLUTTER = re.compile(r"(^|/)((\.[^/]+|__MACOSX)/|\.DS_Store$)")
"""What is in .git, .venv and the like, and what macOS adds."""


class UploadError(Exception):
    """The text is for the person who sent it."""


def offers_in(name: str, content: IO[bytes]) -> dict[str, Offer | str]:
    """Each file, or why it cannot be had. A zip with several folders at its top is a folder itself."""
    with _refusing(name):
        archive = ZipFile(content)
    offers: dict[str, Offer | str] = {}
    for entry in archive.infolist():
        written = _name_of(entry).replace("\\", "/")  # Windows may write backslashes.
        if _ESCAPES.search(written):
            raise UploadError(f"{name} is refused, because {written[:200]!r} leads outside the zip's folder.")
        path = normalised(written)
        if not (written.endswith("/") or posixpath.normpath(written) == "." or _CLUTTER.search(path)):
            fault = f"is in {name} twice" if path in offers else _fault(entry, path)
            offers[path] = fault or Offer(
                entry.file_size, partial(_read, archive, entry, f"{path} in {name}")
            )
    if not offers:
        raise UploadError(f"{name} holds no files.")
    tops = set(map(top_of, offers))
    if len(tops) > 1 and any(top.endswith("/") for top in tops):
        return {f"{normalised(name[:-4])}/{path}": offer for path, offer in offers.items()}
    return offers


@contextmanager
def _refusing(subject: str) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError, OSError):
        raise UploadError(
            f"{subject} cannot be read. The zip is damaged, is no zip, or holds more than its headers say. "
            "Make it again."
        ) from None


def _name_of(entry: ZipInfo) -> str:
    """macOS writes UTF-8 without saying so, which zipfile then takes for the code page of DOS."""
    if entry.flag_bits & _SAYS_UTF8:
        return entry.filename
    return entry.filename.encode("cp437", "replace").decode(errors="replace")


def _fault(entry: ZipInfo, path: str) -> str:
    file_type = stat.S_IFMT(entry.external_attr >> 16)
    if file_type == stat.S_IFLNK:
        return "is a link. Put the file itself in its place"
    if file_type not in (0, stat.S_IFREG, stat.S_IFDIR):
        return "is not an ordinary file"
    if "\ufffd" in path:
        return "has a name that is not UTF-8, as in a Windows code page. Attach the folder instead of a zip"
    if entry.flag_bits & _ENCRYPTED:
        return "is encrypted"
    # For the other methods, zipfile cannot bound what one read expands to.
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        return "is not compressed with Deflate, the usual method"
    return ""


def _read(archive: ZipFile, entry: ZipInfo, subject: str) -> bytes:
    declared = entry.file_size
    entry.file_size += 1  # zipfile stops at the declared size, and would not notice that there is more.
    with _refusing(subject), archive.open(entry) as stream:
        if len(content := stream.read(declared + 1)) != declared:
            raise BadZipFile
    return content
