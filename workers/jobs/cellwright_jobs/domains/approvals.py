from cellwright_core.approvals.deciding import follow_approval
from cellwright_core.approvals.queueing import FOLLOW_APPROVAL
from cellwright_core.approvals.rows import forget_old_approvals
from cellwright_jobs.duties import Every, Handles

DUTIES = [Handles(FOLLOW_APPROVAL, follow_approval, on_copy=True), Every(3600, forget_old_approvals)]
