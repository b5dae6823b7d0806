from cellwright_core.domains.approvals.repository import forget_old_approvals
from cellwright_core.workflows.actions.holds import FOLLOW_APPROVAL
from cellwright_core.workflows.approvals.decisions import follow_approval
from cellwright_jobs.duties import Every, Handles

DUTIES = [
    Handles(FOLLOW_APPROVAL, follow_approval, on_copy=True),
    Every("forget_old_approvals", 3600, lambda plane: forget_old_approvals(plane.db)),
]
