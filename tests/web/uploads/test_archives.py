import io
import stat
import struct
import tracemalloc
import zipfile
import zlib

import pytest
from msgspec.structs import replace

from orchweb.web.uploads.archives import UploadError, offers_in
from orchweb.web.uploads.selection import select
from tests.web.forms.zips import zipped


@pytest.fixture(autouse=True)
def little_room(settings):
    settings.LIMITS = replace(settings.LIMITS, bundle_bytes=100_000)


def read(content):
    """Each file's content, or why it was left out."""
    return select(offers_in("site.zip", io.BytesIO(content)), ())


def why_not(content):
    try:
        [reason] = read(content).values()
    except UploadError as refusal:
        return str(refusal)
    return reason


def entry(name, mode):
    info = zipfile.ZipInfo(name)
    info.external_attr = mode << 16
    return info


def claiming(content, size, crc=None):
    """A zip of one file, whose directory gives it another size."""
    at = content.rindex(b"PK\x01\x02")
    forged = bytearray(content)
    struct.pack_into("<I", forged, at + 24, size)
    if crc is not None:
        struct.pack_into("<I", forged, at + 16, crc)
    return bytes(forged)


def test_clutter_is_dropped_and_a_zip_of_several_folders_is_a_folder():
    names = [
        "site/",
        "site/main.yaml",
        "site\\parts\\a.yaml",
        "site/.git/config",
        "__MACOSX/site/._main.yaml",
    ]
    assert list(read(zipped(dict.fromkeys(names, "")))) == ["site/main.yaml", "site/parts/a.yaml"]
    assert read(zipped({"./main.yaml": "x"})) == {"main.yaml": b"x"}
    assert list(read(zipped({"a/main.yaml": "", "b/é.sh": ""}))) == ["site/a/main.yaml", "site/b/é.sh"]


def unflagged(name):
    """A zip of one file, which does not say how its name is encoded."""
    blank = "X" * len(name)
    return zipped({blank: "text"}).replace(blank.encode(), name)


@pytest.mark.parametrize(
    "content",
    [zipped({"café.sh": "text"}), unflagged("café.sh".encode()), unflagged("cafe\u0301.sh".encode())],
    ids=["flagged", "Info-ZIP", "macOS"],
)
def test_a_name_in_utf8_is_read_as_a_template_would_spell_it(content):
    assert read(content) == {"café.sh": b"text"}


@pytest.mark.parametrize(
    ("name", "code_page"), [("café.sh", "cp850"), ("файл.sh", "cp866"), ("表.sh", "cp932")]
)
def test_a_name_in_a_windows_code_page_is_left_out_and_not_guessed(name, code_page):
    [reason] = read(unflagged(name.encode(code_page))).values()
    assert "Windows code page" in reason


@pytest.mark.parametrize("name", ["../x", "a/../../x", "/etc/x", "..\\x", "C:\\x", "a/..", ".git/../../x"])
def test_a_path_that_escapes_is_refused(name):
    with pytest.raises(UploadError, match="leads outside"):
        read(zipped({"main.yaml": "", name: ""}))


@pytest.mark.parametrize(
    ("mode", "says"), [(stat.S_IFLNK, "is a link"), (stat.S_IFIFO, "not an ordinary file")]
)
def test_links_and_devices_are_left_out(mode, says):
    assert says in read(zipped({entry("x", mode | 0o777): "elsewhere"}))["x"]


def test_a_name_that_comes_twice_is_left_out():
    assert read(zipped({"a": "1", "./a": "2"})) == {"a": "is in site.zip twice"}


@pytest.mark.parametrize(
    ("forge", "says"),
    [
        (lambda bomb: bomb, "ORCHWEB_MAX_BUNDLE_BYTES"),
        (lambda bomb: claiming(bomb, 10), "holds more than its headers say"),
        (lambda bomb: claiming(bomb, 10, zlib.crc32(bytes(10))), "holds more than its headers say"),
    ],
    ids=["honest", "false size", "false size and checksum"],
)
def test_a_bomb_is_refused_without_being_unpacked(forge, says):
    bomb = forge(zipped({"zeros": bytes(10_000_000)}))
    tracemalloc.start()
    try:
        assert says in why_not(bomb)
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_a_method_whose_output_cannot_be_bounded_is_left_out():
    assert "Deflate" in read(zipped({"a": "x"}, zipfile.ZIP_BZIP2))["a"]


def test_no_damage_to_a_zip_gives_anything_but_its_files_or_a_refusal():
    whole = zipped({"main.yaml": "text " * 20})
    damaged = [
        whole[:at] + bytes([byte]) + whole[at + 1 :] for at in range(len(whole)) for byte in (0, 1, 0xFF)
    ]
    for content in (*damaged, *(whole[:length] for length in range(len(whole)))):
        try:
            files = read(content)
        except UploadError:
            continue
        [kept] = files.values()
        assert isinstance(kept, str) or kept == b"text " * 20
