from cellwright_core.workflows.retention.history import forget_old_history
from cellwright_jobs.duties import Every

DUTIES = [Every("forget_old_history", 6 * 3600, forget_old_history)]
