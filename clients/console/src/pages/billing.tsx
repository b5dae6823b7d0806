import type { Schemas } from "cellwright";
import { Check, ExternalLink } from "lucide-preact";
import { useEffect } from "preact/hooks";

import { api, can } from "../account";
import { count, duration, moment, money, plural, words } from "../format";
import { useLoad } from "../loading";
import { Card, Facts, Loaded, Meter, Page, Status } from "../ui/basics";
import { Button, toast } from "../ui/buttons";
import { ask, closeDialog, confirm, show } from "../ui/dialogs";

type Plan = Schemas["Plan"];
type State = Schemas["Billing"];

const IN_FORCE = ["active", "trialing", "past_due"];
const CHANGED = "Your plan has changed.";

const nameOf = (plan: Plan) => plan.name ?? words(plan.id);
const leaveFor = ({ url }: Schemas["StripePage"]) => location.assign(url);
const openPortal = () => api.post("/v1/billing/portal").then(leaveFor);

/** Stripe's page for an invoice sends nobody back, so it opens beside this one, which waits for the new plan. */
function Confirmation({ plan, at }: { plan: Plan; at: Schemas["Confirmation"] }) {
  const changed = useLoad(() => api.get("/v1/billing"), "", { everyMs: 2000 }).data?.plan.id === plan.id;
  useEffect(() => {
    if (!changed) return;
    closeDialog();
    toast(CHANGED);
  }, [changed]);
  return (
    <div class="form">
      <p>
        Your bank wants you to confirm this payment. You stay on your present plan until you have, and the switch to{" "}
        {nameOf(plan)} lapses on {moment(at.expires_at)}.
      </p>
      <footer>
        <Button run={closeDialog}>Later</Button>
        <a class="button primary" href={at.url} target="_blank" rel="noopener noreferrer">
          <ExternalLink />
          Confirm the payment
        </a>
      </footer>
    </div>
  );
}

function choose(plan: Plan, { subscription }: State) {
  const body = { plan: plan.id };
  if (!subscription || !IN_FORCE.includes(subscription.status))
    return api.post("/v1/billing/checkout", { body }).then(leaveFor);
  async function run() {
    const { confirmation } = await api.post("/v1/billing/plan", { body });
    if (confirmation) show("Confirm with your bank", <Confirmation plan={plan} at={confirmation} />);
    else toast(CHANGED);
  }
  ask(
    `Switch to ${nameOf(plan)}?`,
    { submit: "Switch plan", run },
    <p>It takes effect at once, and the difference is prorated.</p>,
  );
}

function cancel({ plan, subscription }: State): void {
  const until = subscription?.period_end ? moment(subscription.period_end) : "the end of this period";
  confirm(`Cancel ${nameOf(plan)}?`, `You keep it until ${until}, and it does not renew.`, "Cancel the plan", () =>
    api.post("/v1/billing/cancel"),
  );
}

/** Rounded down, so that an allowance never looks spent before it is. */
const hours = (value: number) =>
  duration(value < 1 / 60 ? Math.floor(value * 3600) : Math.floor(value * 60 + 1e-9) * 60);

function Allowance({
  label,
  used,
  limit,
  format = count,
}: {
  label: string;
  used: number;
  limit?: number | null;
  format?: (value: number) => string;
}) {
  if (limit == null) return <>{format(used)}, with no limit</>;
  return (
    <>
      {format(used)} of {format(limit)}
      <Meter label={label} used={used} limit={limit} />
    </>
  );
}

function Offer({ plan, billing }: { plan: Plan; billing: State }) {
  const { currency } = billing;
  const current = plan.id === billing.plan.id;
  const terms = [
    plan.monthly_hours == null ? "Unlimited browser hours" : `${plural(plan.monthly_hours, "browser hour")} a month`,
    plan.overage_cents_per_hour && `Then ${money(plan.overage_cents_per_hour, currency)} an hour`,
    plan.concurrency ? `${plural(plan.concurrency, "browser")} at once` : "No limit on browsers at once",
    `Sessions of up to ${duration(plan.max_duration_s!)}`,
    plan.seats ? plural(plan.seats, "seat") : "Unlimited seats",
    `Recordings kept ${plural(plan.retention_days!, "day")}`,
  ];
  const forSale = plan.price_cents && billing.payments_enabled && can("billing:manage");
  return (
    <section class={current ? "card plan current" : "card plan"}>
      <div class="row">
        <h2>{nameOf(plan)}</h2>
        {current && <span class="badge accent">Current</span>}
      </div>
      <p class="price">
        <strong>{money(plan.price_cents ?? 0, currency)}</strong> <span class="muted">a month</span>
      </p>
      <ul>
        {terms.filter(Boolean).map((term) => (
          <li>
            <Check />
            {term}
          </li>
        ))}
      </ul>
      {!current && forSale && (
        <Button kind="primary" run={() => choose(plan, billing)}>
          Choose {nameOf(plan)}
        </Button>
      )}
    </section>
  );
}

export function Billing() {
  // Stripe sends people back here a moment before it tells the server that they paid.
  const state = useLoad(() => Promise.all([api.get("/v1/billing"), api.get("/v1/billing/plans")]), "", {
    everyMs: 4000,
  });
  const held = state.data?.[0].subscription;
  const portal = held && can("billing:manage") && (
    <>
      <Button icon={ExternalLink} run={openPortal}>
        Invoices and payment
      </Button>
      {IN_FORCE.includes(held.status) && !held.cancel_at && (
        <Button kind="danger" run={() => cancel(state.data![0])}>
          Cancel plan
        </Button>
      )}
    </>
  );
  return (
    <Page title="Billing" about="Your plan, and how much of it this month has used." actions={portal}>
      <Loaded of={state}>
        {([billing, plans]) => {
          const { plan, subscription } = billing;
          const facts = {
            Plan: <strong>{nameOf(plan)}</strong>,
            "Browser hours": (
              <Allowance label="Browser hours" used={billing.hours_used} limit={plan.monthly_hours} format={hours} />
            ),
            Seats: <Allowance label="Seats" used={billing.seats_used} limit={plan.seats} />,
            Subscription: subscription && <Status of={subscription.status} />,
            Ends: subscription?.cancel_at && moment(subscription.cancel_at),
            Renews:
              subscription?.period_end &&
              !subscription.cancel_at &&
              IN_FORCE.includes(subscription.status) &&
              moment(subscription.period_end),
          };
          return (
            <>
              {subscription?.status === "past_due" && (
                <p class="notice bad">The last payment failed. Update your payment method to keep this plan.</p>
              )}
              <Card>
                <Facts of={facts} />
              </Card>
              {!billing.payments_enabled && (
                <p class="notice">This server takes no payments. Its operator sets each workspace's plan.</p>
              )}
              {plans.data.length > 1 && (
                <div class="plans">
                  {plans.data.map((offer) => (
                    <Offer plan={offer} billing={billing} />
                  ))}
                </div>
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
