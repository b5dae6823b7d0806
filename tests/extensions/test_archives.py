import base64
import hashlib
import json
import stat
import struct
from io import BytesIO
from zipfile import ZIP_BZIP2, ZipFile, ZipInfo

import pytest

from cellwright_core.domains.extensions import archives
from cellwright_core.domains.extensions.archives import read_archive
from cellwright_core.domains.extensions.crx import chromium_id
from cellwright_wire.errors import CellwrightError
from tests.extensions.packing import MANIFEST, zipped

PLAIN = {"manifest.json": MANIFEST, "js/a.js": "1"}


def names(file):
    with ZipFile(BytesIO(read_archive(file, b"spare").zip)) as archive:
        return sorted(archive.namelist())


def entry(name, **fields):
    info = ZipInfo(name)
    for field, value in fields.items():
        setattr(info, field, value)
    return info


@pytest.mark.parametrize(
    "files",
    [
        PLAIN,
        {"top/": "", "top/manifest.json": MANIFEST, "top/js/": "", "top/js/a.js": "1"},
        {"a/dist/manifest.json": MANIFEST, "a/dist/js/a.js": "1", "a/README.md": ""},
        {"x/manifest.json": MANIFEST, "x/js/a.js": "1", "__MACOSX/x/manifest.json": "", "x/.DS_Store": ""},
        {"./manifest.json": MANIFEST, "js\\": "", "js\\a.js": "1"},
        PLAIN | {"_metadata/verified_contents.json": "[]", "js/._a.js": ""},
        PLAIN | {"manifest.json": '\ufeff{// "x\n"manifest_version": 3, /* c */ "name": "a//b", "version": "1"}'},
    ],
)
def test_a_zip_is_taken_as_people_make_it(files):
    assert names(zipped(files)) == ["js/a.js", "manifest.json"]


def test_a_name_in_utf_8_that_does_not_say_so():
    file = zipped({"manifest.json": MANIFEST, "XXXX.js": ""}).replace(b"XXXX", "éé".encode())
    assert names(file) == ["manifest.json", "éé.js"]


def test_a_translated_name():
    manifest = MANIFEST | {"name": "__MSG_appName__", "default_locale": "fr"}
    file = zipped({"manifest.json": manifest, "_locales/fr/messages.json": {"APPNAME": {"message": "Thé\0"}}})
    assert read_archive(file, b"spare").name == "Thé"


def field(tag, content):
    return tag + bytes([len(content)]) + content


def test_a_crx_keeps_its_publishers_id():
    key = b"the publisher's key"
    proofs = b"".join(field(b"\x12", field(b"\x0a", each) + field(b"\x12", b"sig")) for each in (b"the store's", key))
    header = proofs + field(b"\x82\xf1\x04", field(b"\x0a", hashlib.sha256(key).digest()[:16]))
    third = b"Cr24" + struct.pack("<II", 3, len(header)) + header
    second = b"Cr24" + struct.pack("<III", 2, len(key), 3) + key + b"sig"
    for head in (third, second):
        archive = read_archive(head + zipped(PLAIN), b"spare")
        with ZipFile(BytesIO(archive.zip)) as stored:
            assert base64.b64decode(json.loads(stored.read("manifest.json"))["key"]) == key
        assert archive.chromium_id == chromium_id(key)


@pytest.mark.parametrize(
    ("file", "why"),
    [
        (b"", "not a whole zip"),
        (zipped(PLAIN)[:-30], "not a whole zip"),
        (b"Cr24\x03\x00", "damaged header"),
        (zipped({"a.js": ""}), "no manifest.json"),
        (zipped({"a/manifest.json": MANIFEST, "b/manifest.json": MANIFEST}), "both a/ and b/"),
        (zipped({"manifest.json": "{"}), "not valid JSON"),
        (zipped({"manifest.json": []}), "not valid JSON"),
        (zipped({"manifest.json": MANIFEST | {"manifest_version": 2}}), "manifest_version of 3"),
        (zipped({"manifest.json": MANIFEST | {"version": 1}}), "must have a version"),
        (zipped({"manifest.json": MANIFEST | {"key": 1}}), "not base64"),
        *[(zipped(PLAIN | {name: ""}), "leads out") for name in ("../x", "js/../../x", "/x", "..\\x", "C:\\x")],
        (zipped(PLAIN | {entry("link", external_attr=(stat.S_IFLNK | 0o777) << 16): "a.js"}), "is a link"),
        (zipped(PLAIN | {entry("b.js", compress_type=ZIP_BZIP2): ""}), "ordinary zip"),
        (zipped(PLAIN | {"js//a.js": "2"}), "twice"),
        (zipped(PLAIN | {"js": ""}), "as a file and as a folder"),
        (zipped(PLAIN | {"x" * 300: ""}), "too long"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_upload_is_refused_with_the_cause(file, why):
    with pytest.raises(CellwrightError, match=f"invalid_extension: .*{why}"):
        read_archive(file, b"spare")


@pytest.mark.parametrize("limit", ["MAX_ARCHIVE_BYTES", "MAX_UNPACKED_BYTES", "MAX_EXTENSION_FILES"])
def test_sizes_are_limited(monkeypatch, limit):
    monkeypatch.setattr(archives, limit, 1)
    with pytest.raises(CellwrightError, match="too_large: An extension may have"):
        read_archive(zipped(PLAIN), b"spare")


def test_an_entry_that_lies_about_its_size_is_refused():
    file = zipped(PLAIN | {"big": bytes(1_000_000)}).replace(struct.pack("<I", 1_000_000), struct.pack("<I", 10))
    with pytest.raises(CellwrightError, match="not a whole zip"):
        read_archive(file, b"spare")
