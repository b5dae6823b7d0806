from cellwright_core.keys.service import PUBLISH_KEY, publish_key
from cellwright_jobs.duties import Handles

DUTIES = [Handles(PUBLISH_KEY, publish_key)]
