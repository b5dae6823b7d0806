import pytest
from aiohttp import web


@pytest.fixture
def report_page(site):
    """A page with a link that downloads report.csv, and a file input."""

    async def report(_request):
        return web.Response(body=b"a,b", headers={"Content-Disposition": "attachment; filename=report.csv"})

    return site.page(f"<title>Reports</title><a href={site.route(report)}>Export</a><input type=file>")
