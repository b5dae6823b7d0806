from cellwright_core.domains.crawls.service import CRAWL, forget_old_crawls
from cellwright_core.workflows.crawls.worker import crawl_some
from cellwright_jobs.duties import Every, Handles

DUTIES = [Handles(CRAWL, crawl_some), Every("forget_old_crawls", 3600, lambda plane: forget_old_crawls(plane.db))]
