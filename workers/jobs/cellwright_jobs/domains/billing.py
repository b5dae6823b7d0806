from cellwright_core.billing.enforcement import enforce_plans
from cellwright_core.billing.overage import REPORT_OVERAGE, report_overage
from cellwright_core.billing.plans import billing_settings
from cellwright_core.billing.subscriptions import (
    RECONCILE_S,
    SYNC_SUBSCRIPTION,
    reconcile_subscriptions,
    sync_subscription,
)
from cellwright_jobs.duties import Every, Handles

DUTIES = [
    Handles(SYNC_SUBSCRIPTION, sync_subscription),
    Handles(REPORT_OVERAGE, report_overage),
    Every(RECONCILE_S, reconcile_subscriptions),
    Every(billing_settings().plan_check_s, enforce_plans, on_copy=True),
]
