"""What the vendors' users do over CDP, once they have a URL."""

import io
import zipfile

from tests.harness.waiting import eventually


def visit(cdp, url):
    page = cdp.attach()
    cdp.call("Page.navigate", {"url": url}, page)
    eventually(lambda: cdp.evaluate(page, "document.readyState == 'complete' && location.href") == url)
    return page


def give_file(cdp, page, path):
    """Sets the page's file input, and returns the name and the text that the page then sees."""
    field = cdp.call("Runtime.evaluate", {"expression": "document.querySelector('input')"}, page)["result"]
    cdp.call("DOM.setFileInputFiles", {"files": [path], "objectId": field["objectId"]}, page)
    return cdp.evaluate(
        page, "(async file => [file.name, await file.text()])(document.querySelector('input').files[0])"
    )


def unzip(response):
    with zipfile.ZipFile(io.BytesIO(response.read())) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
