from cellwright_core.routines.replaying import run_routine
from cellwright_core.routines.runs import RUN_ROUTINE, forget_old_runs
from cellwright_core.routines.schedules import fire_due_schedules
from cellwright_jobs.duties import Every, Handles

DUTIES = [Handles(RUN_ROUTINE, run_routine, on_copy=True), Every(1, fire_due_schedules), Every(3600, forget_old_runs)]
