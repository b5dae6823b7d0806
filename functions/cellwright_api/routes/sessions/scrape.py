from typing import cast

from litestar import MediaType, Response, post
from litestar.params import JSONBody

from cellwright_api.web.access import TheCaller, ThePlane, needs
from cellwright_core.workflows.sessions.scrape import scrape
from cellwright_wire.reading import Extracted
from cellwright_wire.scopes import Scope
from cellwright_wire.scraping import ScrapeOptions


@post("/v1/scrape", status_code=200, tags=["scrape"], opt={**needs(Scope.SESSIONS_WRITE), "repeatable": True})
async def scrape_page(plane: ThePlane, caller: TheCaller, data: JSONBody[ScrapeOptions]) -> Extracted:
    """Opens a URL and returns what it holds, whole. `status` is the site's own, so its 404 is a 200 here."""
    return cast(Extracted, Response(await scrape(plane, caller, data), media_type=MediaType.JSON))


ROUTES = [scrape_page]
