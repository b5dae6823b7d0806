from cellwright_core.live.handoffs import FOLLOW_HANDOFF, follow_handoff
from cellwright_jobs.duties import Handles

DUTIES = [Handles(FOLLOW_HANDOFF, follow_handoff, on_copy=True)]
