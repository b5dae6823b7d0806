from cellwright_core.domains.sessions.service import STOP_SESSION
from cellwright_core.workflows.sessions.close import FINISH_SESSION, finish_session, stop_session
from cellwright_jobs.duties import Handles

DUTIES = [Handles(STOP_SESSION, stop_session, on_copy=True), Handles(FINISH_SESSION, finish_session, on_copy=True)]
