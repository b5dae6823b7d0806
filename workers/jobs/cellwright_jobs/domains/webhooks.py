from cellwright_core.webhooks.delivery import Courier, forget_old_deliveries
from cellwright_core.webhooks.outbox import DELIVER
from cellwright_jobs.duties import Every, Handles

DUTIES = [Handles(DELIVER, Courier().deliver), Every(3600, forget_old_deliveries)]
