from cellwright_core.domains.routines.runs import RUN_ROUTINE, forget_old_runs
from cellwright_core.domains.routines.schedules import fire_due_schedules
from cellwright_core.workflows.routines.run import run_routine
from cellwright_jobs.duties import Every, Handles

DUTIES = [
    Handles(RUN_ROUTINE, run_routine, on_copy=True),
    Every("fire_due_schedules", 1, lambda plane: fire_due_schedules(plane.db, plane.secrets)),
    Every("forget_old_runs", 3600, lambda plane: forget_old_runs(plane.db)),
]
