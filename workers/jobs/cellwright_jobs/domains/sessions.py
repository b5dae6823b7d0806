from cellwright_core.sessions.closing import FINISH_SESSION, STOP_SESSION, finish_session, stop_session
from cellwright_jobs.duties import Handles

DUTIES = [Handles(STOP_SESSION, stop_session, on_copy=True), Handles(FINISH_SESSION, finish_session, on_copy=True)]
