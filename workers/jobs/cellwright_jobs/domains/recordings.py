from cellwright_core.recordings.pull import pull_recording
from cellwright_core.recordings.rows import PULL_RECORDING
from cellwright_core.recordings.upkeep import apply_retention, reconcile_objects, reconcile_spools
from cellwright_core.recordings.video import RENDER_VIDEO, render_video
from cellwright_core.storage.removal import REMOVE_PREFIX, remove_prefix, remove_workspace_objects
from cellwright_core.workspaces.service import REMOVE_OBJECTS
from cellwright_jobs.duties import Every, Handles

DUTIES = [
    Handles(PULL_RECORDING, pull_recording, on_copy=True),
    Handles(RENDER_VIDEO, render_video, on_copy=True),
    Handles(REMOVE_PREFIX, remove_prefix),
    Handles(REMOVE_OBJECTS, remove_workspace_objects),
    Every(600, reconcile_spools, on_copy=True),
    Every(3600, apply_retention),
    Every(6 * 3600, reconcile_objects, on_copy=True),
]
