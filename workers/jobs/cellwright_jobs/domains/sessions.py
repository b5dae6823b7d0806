from cellwright_core.domains.sessions.service import STOP_SESSION
from cellwright_core.workflows.sessions.close import FINISH_SESSION, finish_session, stop_session
from cellwright_core.workflows.sessions.sleep import VACATE_PLACEMENT, end_long_sleeps, vacate_placement
from cellwright_jobs.duties import Every, Handles

DUTIES = [
    Handles(STOP_SESSION, stop_session, on_copy=True),
    Handles(FINISH_SESSION, finish_session, on_copy=True),
    Handles(VACATE_PLACEMENT, vacate_placement, on_copy=True),
    Every("end_long_sleeps", 60, end_long_sleeps, on_copy=True),
]
