from cellwright_core.domains.recordings.repository import PULL_RECORDING
from cellwright_core.domains.workspaces.repository import REMOVE_OBJECTS
from cellwright_core.infra.storage.removal import REMOVE_PREFIX, remove_prefix, remove_workspace_objects
from cellwright_core.workflows.recordings.pull import pull_recording
from cellwright_core.workflows.recordings.upkeep import apply_retention, reconcile_objects, reconcile_spools
from cellwright_core.workflows.recordings.video import RENDER_VIDEO, render_video
from cellwright_jobs.duties import Every, Handles

DUTIES = [
    Handles(PULL_RECORDING, pull_recording, on_copy=True),
    Handles(RENDER_VIDEO, render_video, on_copy=True),
    Handles(REMOVE_PREFIX, lambda plane, subject: remove_prefix(plane.db, plane.storage, subject)),
    Handles(REMOVE_OBJECTS, lambda plane, subject: remove_workspace_objects(plane.db, plane.storage, subject)),
    Every("reconcile_spools", 600, reconcile_spools, on_copy=True),
    Every("apply_retention", 3600, apply_retention),
    Every("reconcile_objects", 6 * 3600, reconcile_objects, on_copy=True),
]
