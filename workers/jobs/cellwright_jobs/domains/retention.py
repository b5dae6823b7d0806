from cellwright_core.retention.service import forget_old_history
from cellwright_jobs.duties import Every

DUTIES = [Every(6 * 3600, forget_old_history)]
