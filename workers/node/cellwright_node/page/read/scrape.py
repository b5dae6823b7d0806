"""A page in several formats at once, each whole, for a scrape."""

import base64

from cellwright_node.page.model.tab import MAX_TITLE_CHARS, Tab
from cellwright_node.page.read.content import links_in, read_whole
from cellwright_node.page.read.pictures import Pictures
from cellwright_wire.reading import Extract, Extracted, PdfQuery, ScreenshotQuery


async def extract(tab: Tab, pictures: Pictures, wanted: Extract) -> Extracted:
    title, description = await tab.main.document.script.summary()
    page = Extracted(url=tab.url, title=title[:MAX_TITLE_CHARS], status=tab.status, description=description[:5000])
    for form in dict.fromkeys(wanted.formats):
        if form == "screenshot":
            page.screenshot, _ = await pictures.screenshot(tab, ScreenshotQuery(full_page=wanted.full_page))
        elif form == "pdf":
            page.pdf = base64.b64encode(await pictures.pdf(tab, PdfQuery())).decode()
        else:
            content = (await read_whole(tab, form, wanted.main_content)).content
            setattr(page, form, links_in(content) if form == "links" else content)
    return page
