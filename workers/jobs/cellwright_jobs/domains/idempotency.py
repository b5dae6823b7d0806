from cellwright_core.idempotency.service import forget_old_replies
from cellwright_jobs.duties import Every

DUTIES = [Every(600, forget_old_replies, on_copy=True)]
