"""Reads an uploaded zip into memory. Nothing is written to disk, and no header is taken on trust."""

import posixpath
import re
import stat
import unicodedata
import zlib
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from django.conf import settings

MAX_ENTRIES = 20_000
_ENCRYPTED = 0x1
_ESCAPES = re.compile(r"^/|^[A-Za-z]:|(^|/)\.\.(/|$)")
_CLUTTER = re.compile(r"(^|/)((\.[^/]+|__MACOSX)/|\.DS_Store$)")
"""What is in .git, .venv and the like, and what macOS adds."""


class UploadError(Exception):
    """The text is for the person who sent it."""


def too_large(subject: str) -> UploadError:
    problem = settings.LIMITS.exceeded("bundle_bytes", subject)
    return UploadError(f"{problem.message} {problem.hint}")


def unpack(name: str, content: IO[bytes], room: int) -> dict[str, bytes]:
    """The files, of at most `room` bytes in all, without a folder that holds every one of them."""
    try:
        with ZipFile(content, metadata_encoding="utf-8") as archive:  # macOS writes UTF-8 without saying so.
            entries = _entries(name, archive)
            if sum(entry.file_size for entry in entries.values()) > room:
                raise too_large(f"The size in bytes of what {name} holds")
            files = {path: _read(archive, entry) for path, entry in entries.items()}
    except UnicodeDecodeError as error:
        written = repr(error.object[:200]).removeprefix("b")
        raise UploadError(
            f"{name} is refused, because the name {written} is in a Windows code page or another "
            "encoding than UTF-8. Rename that file, or attach the folder instead of a zip."
        ) from None
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError, OSError):
        raise UploadError(
            f"{name} is not a zip, is damaged, or holds more than its headers say. Make it again."
        ) from None
    if not files:
        raise UploadError(f"{name} holds no files.")
    tops = {path.partition("/")[:2] for path in files}
    top = "".join(tops.pop()) if len(tops) == 1 else ""
    return {path.removeprefix(top if top.endswith("/") else ""): data for path, data in files.items()}


def _entries(name: str, archive: ZipFile) -> dict[str, ZipInfo]:
    if len(archive.infolist()) > MAX_ENTRIES:
        raise UploadError(f"{name} is refused, because it has more than {MAX_ENTRIES:,} entries.")
    entries: dict[str, ZipInfo] = {}
    for entry in archive.infolist():
        # Windows may write backslashes, and macOS writes an accent apart from its letter.
        written = unicodedata.normalize("NFC", entry.filename.replace("\\", "/"))
        path = posixpath.normpath(written)
        if fault := _fault(entry, written) or ("is in it twice" if path in entries else ""):
            raise UploadError(f"{name} is refused, because {written[:200]!r} {fault}.")
        if not written.endswith("/") and path != "." and not _CLUTTER.search(path):
            entries[path] = entry
    return entries


def _fault(entry: ZipInfo, path: str) -> str:
    file_type = stat.S_IFMT(entry.external_attr >> 16)
    if _ESCAPES.search(path):
        return "leads outside the zip's folder"
    if file_type == stat.S_IFLNK:
        return "is a link. Put the file itself in its place"
    if file_type not in (0, stat.S_IFREG, stat.S_IFDIR):
        return "is not an ordinary file"
    if entry.flag_bits & _ENCRYPTED:
        return "is encrypted"
    # For the other methods, zipfile cannot bound what one read expands to.
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        return "is not compressed with Deflate, the usual method"
    return ""


def _read(archive: ZipFile, entry: ZipInfo) -> bytes:
    declared = entry.file_size
    entry.file_size += 1  # zipfile stops at the declared size, and would not notice that there is more.
    with archive.open(entry) as stream:
        if len(content := stream.read(declared + 1)) != declared:
            raise BadZipFile
    return content
