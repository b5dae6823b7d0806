from cellwright_core.domains.billing.overage import REPORT_OVERAGE, report_overage
from cellwright_core.domains.billing.plans import billing_settings
from cellwright_core.domains.billing.subscriptions import (
    RECONCILE_S,
    SYNC_SUBSCRIPTION,
    reconcile_subscriptions,
    sync_subscription,
)
from cellwright_core.workflows.billing.enforcement import enforce_plans
from cellwright_jobs.duties import Every, Handles

DUTIES = [
    Handles(SYNC_SUBSCRIPTION, lambda plane, subject: sync_subscription(plane.db, subject)),
    Handles(REPORT_OVERAGE, lambda plane, subject: report_overage(plane.db, subject)),
    Every("reconcile_subscriptions", RECONCILE_S, lambda plane: reconcile_subscriptions(plane.db)),
    Every("enforce_plans", billing_settings().plan_check_s, enforce_plans, on_copy=True),
]
