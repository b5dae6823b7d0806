"""Refusals at the limits of size. Where a limit is too large to reach in a test, it is lowered."""

import base64
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import pytest

from cellwright import CellwrightError
from cellwright_node.events.redactor import Redactor
from cellwright_node.page.model import files
from cellwright_node.page.read import pictures
from cellwright_node.session.journal import Journal
from cellwright_wire.reading import MAX_PAGE_CHARS, PdfQuery

MIB = 2**20


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_UPLOAD_BYTES", 2 * MIB)
    monkeypatch.setattr(files, "MAX_SESSION_FILE_BYTES", 3 * MIB)
    monkeypatch.setattr(files, "MAX_FILES", 3)
    journal = Journal(tmp_path / "journal")
    yield files.Files(SimpleNamespace(journal=journal, folder=tmp_path), None)
    journal.close()


async def upload(store, size):
    async def chunks():
        for start in range(0, size, MIB // 4):
            yield bytes(min(MIB // 4, size - start))

    return await store.receive("a.bin", chunks(), None)


@pytest.mark.parametrize(
    ("taken", "refused", "says"),
    [([], 2 * MIB + 1, "An upload"), ([2 * MIB, MIB], 1, "A session"), ([1] * 3, 1, "A session")],
)
async def test_an_upload_past_a_limit_is_refused_and_leaves_nothing(store, tmp_path, taken, refused, says):
    kept = sorted([(await upload(store, size)).id for size in taken])
    with pytest.raises(CellwrightError, match=says) as refusal:
        await upload(store, refused)
    assert (refusal.value.code, refusal.value.status) == ("too_large", 413)
    assert sorted(store.all) == sorted(path.name for path in (tmp_path / "files").iterdir()) == kept


def test_a_page_with_too_much_content_is_refused(session, show):
    show("<h1>Small</h1><div hidden></div>")
    session.evaluate(f"void (document.querySelector('div').textContent = 'x'.repeat({MAX_PAGE_CHARS}))")
    with pytest.raises(CellwrightError, match="over 32,000,000 characters") as refusal:
        session.content(format="html")
    assert refusal.value.code == "too_large"
    assert session.content().content == "# Small"


async def test_a_pdf_past_the_limit_is_refused_and_its_stream_closed(monkeypatch):
    """The browser is a stand-in, whose PDF never ends."""
    monkeypatch.setattr(pictures, "MAX_PDF_BYTES", 2 * MIB)
    reply = {"stream": "1", "data": base64.b64encode(bytes(MIB)).decode(), "base64Encoded": True, "eof": False}
    tab = Mock(redactor=Redactor(), session=AsyncMock(**{"send.return_value": reply}))
    with pytest.raises(CellwrightError, match="over the limit of 2 MiB") as refusal:
        await pictures.Pictures(Mock()).pdf(tab, PdfQuery())
    assert refusal.value.code == "too_large"
    assert [call.args[0] for call in tab.session.send.await_args_list] == ["Page.printToPDF", *["IO.read"] * 3]
    tab.session.post.assert_awaited_once_with("IO.close", {"handle": "1"})
