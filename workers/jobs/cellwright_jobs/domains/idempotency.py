from cellwright_core.domains.idempotency.service import forget_old_replies
from cellwright_jobs.duties import Every

DUTIES = [Every("forget_old_replies", 600, lambda plane: forget_old_replies(plane.db), on_copy=True)]
