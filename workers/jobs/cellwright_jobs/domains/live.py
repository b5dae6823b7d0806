from cellwright_core.domains.live.service import FOLLOW_HANDOFF, follow_handoff
from cellwright_jobs.duties import Handles

DUTIES = [Handles(FOLLOW_HANDOFF, lambda plane, subject: follow_handoff(plane.db, plane.nodes, subject), on_copy=True)]
