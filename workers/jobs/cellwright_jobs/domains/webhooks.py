from cellwright_core.domains.webhooks.outbox import DELIVER
from cellwright_core.workflows.webhooks.delivery import Deliverer, forget_old_deliveries
from cellwright_jobs.duties import Every, Handles

DUTIES = [
    Handles(DELIVER, Deliverer().deliver),
    Every("forget_old_deliveries", 3600, lambda plane: forget_old_deliveries(plane.db)),
]
