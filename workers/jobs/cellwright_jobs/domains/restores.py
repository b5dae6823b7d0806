from cellwright_core.workflows.restores.promotion import MERGE_OBJECTS, merge_objects
from cellwright_core.workflows.restores.search import follow_profiles, follow_recordings, follow_revocations
from cellwright_jobs.duties import Every, Handles

DUTIES = [
    Handles(MERGE_OBJECTS, merge_objects),
    Every("follow_profiles", 30, follow_profiles, on_copy=True),
    Every("follow_revocations", 30, follow_revocations, on_copy=True),
    Every("follow_recordings", 3600, follow_recordings, on_copy=True),
]
