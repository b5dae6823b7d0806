from cellwright_core.domains.keys.repository import PUBLISH_KEY
from cellwright_core.workflows.restores.revocations import publish_and_note_key
from cellwright_jobs.duties import Handles

DUTIES = [Handles(PUBLISH_KEY, publish_and_note_key, on_copy=True)]
