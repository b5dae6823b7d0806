"""A page or a file in several formats at once, each whole, for a scrape."""

import base64
import html

from cellwright_node.page.model.frames import MAX_URL_CHARS, DocumentGoneError
from cellwright_node.page.model.network import Response
from cellwright_node.page.model.tab import MAX_TITLE_CHARS, Tab
from cellwright_node.page.model.tabs import Tabs
from cellwright_node.page.read.content import links_in, read_whole
from cellwright_node.page.read.files import as_text, is_pdf, read_pdf
from cellwright_node.page.read.pictures import Pictures
from cellwright_wire.bodies import UNSUPPORTED_CONTENT
from cellwright_wire.errors import CellwrightError
from cellwright_wire.reading import Extract, Extracted, Link, PdfQuery, ScreenshotQuery

_IMAGES_MS = 8000


async def read_page(tab: Tab, pictures: Pictures, wanted: Extract) -> Extracted:
    """Its address is the document's own word, so that the two cannot be of different pages."""
    document = tab.main.document
    facts, (title, description) = await document.script.page_facts(), await document.script.summary()
    url = facts["url"][:MAX_URL_CHARS] if facts["url"].startswith("http") else tab.url
    page = Extracted(url=url, title=title[:MAX_TITLE_CHARS], status=tab.status, description=description[:5000])
    for form in dict.fromkeys(wanted.formats):
        if form == "screenshot":
            if wanted.full_page:
                await document.script.load_images(True, _IMAGES_MS)
            page.screenshot, _ = await pictures.screenshot(tab, ScreenshotQuery(full_page=wanted.full_page))
        elif form == "pdf":
            await document.script.load_images(False, _IMAGES_MS)
            page.pdf = base64.b64encode(await pictures.pdf(tab, PdfQuery())).decode()
        else:
            content = (await read_whole(tab, form, wanted.main_content)).content
            setattr(page, form, links_in(content) if form == "links" else content)
    if tab.main.document is not document:
        raise DocumentGoneError("scrape", "the page changed while it was being read")
    for address in facts["pdfs"]:
        _mention(page, address)
    return page


def _mention(page: Extracted, pdf: str) -> None:
    if page.markdown is not None and pdf not in page.markdown:
        page.markdown = f"{page.markdown}\n\n[Embedded PDF](<{pdf}>)".lstrip()
    if page.text is not None and pdf not in page.text:
        page.text = f"{page.text}\n\nEmbedded PDF: {pdf}".lstrip()
    if page.links is not None and all(link.url != pdf for link in page.links):
        page.links.append(Link(url=pdf, text="Embedded PDF"))


async def read_file(tabs: Tabs, response: Response, data: bytes, wanted: Extract) -> Extracted:
    page = Extracted(url=response.url, title="", status=response.status, content_type=response.content_type)
    formats, text = set(wanted.formats), None
    if is_pdf(data):
        page.content_type = "application/pdf"
        if "pdf" in formats:
            page.pdf = base64.b64encode(tabs.redactor.data(data)).decode()
        title, text = await read_pdf(tabs, data) if formats - {"pdf", "links", "screenshot"} else ("", "")
        page.title = tabs.redactor.text(title)[:MAX_TITLE_CHARS]
    elif (text := as_text(data, response.content_type, response.charset)) is None:
        raise unsupported(response)
    if pictured := formats & {"screenshot", "pdf"} - {"pdf" if page.pdf else ""}:
        raise UNSUPPORTED_CONTENT(f"{response.url} is a file ({page.content_type}), so it has no {min(pictured)}.")
    text = tabs.redactor.text(text)
    for form in formats & {"markdown", "text", "html"}:
        setattr(page, form, f"<pre>{html.escape(text)}</pre>" if form == "html" else text)
    page.links = [] if "links" in formats else None
    return page


def unsupported(response: Response) -> CellwrightError:
    return UNSUPPORTED_CONTENT(
        f"{response.url} is {response.content_type or 'a file'}, and a scrape reads only web pages, PDFs and text. "
        "Download it in a session."
    )
