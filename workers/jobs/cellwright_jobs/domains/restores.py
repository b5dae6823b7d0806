from cellwright_core.restores.promotion import MERGE_OBJECTS, merge_objects
from cellwright_core.restores.search import follow_profiles, follow_recordings, follow_revocations
from cellwright_jobs.duties import Every, Handles

DUTIES = [
    Handles(MERGE_OBJECTS, merge_objects),
    Every(30, follow_profiles, on_copy=True),
    Every(30, follow_revocations, on_copy=True),
    Every(3600, follow_recordings, on_copy=True),
]
