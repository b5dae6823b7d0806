"""Calls Stripe. The library takes most of a second to import, so that too happens on a thread, at first use."""

import asyncio
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, TypeVar

import structlog

from cellwright_core.domains.billing.plans import billing_settings
from cellwright_wire.billing import BILLING_NOT_CONFIGURED, PAYMENT_FAILED, STRIPE_REFUSED
from cellwright_wire.errors import INVALID_REQUEST, UNAVAILABLE

if TYPE_CHECKING:
    from stripe import StripeClient

log = structlog.get_logger()
T = TypeVar("T")


def payments_enabled() -> bool:
    return billing_settings().stripe_secret_key is not None


async def with_stripe(work: Callable[["StripeClient"], T]) -> T:
    settings = billing_settings()
    if settings.stripe_secret_key is None:
        raise BILLING_NOT_CONFIGURED("This server takes no payments. Its operator sets each workspace's plan.")
    return await asyncio.to_thread(_run, work, settings.stripe_secret_key.get_secret_value(), settings.stripe_api_url)


def _run(work: Callable[["StripeClient"], T], secret_key: str, url: str | None) -> T:
    import stripe

    try:
        return work(_client(secret_key, url))
    except stripe.SignatureVerificationError:
        raise INVALID_REQUEST("The Stripe-Signature header does not match this body, or is too old.") from None
    except stripe.CardError as error:
        raise PAYMENT_FAILED(f"{error.user_message} Change the payment method in the billing portal.") from None
    except (stripe.APIConnectionError, stripe.APIError, stripe.RateLimitError) as error:
        log.warning("Stripe is unavailable", error=str(error))
        raise UNAVAILABLE("Stripe is unavailable. Try again shortly.", retry_after=5) from None
    except stripe.StripeError as error:
        log.error("Stripe refused a request", error=str(error))
        raise STRIPE_REFUSED("Stripe refused the request. The operator's log has its reason.") from None


@cache
def _client(secret_key: str, url: str | None) -> "StripeClient":
    import stripe

    return stripe.StripeClient(
        secret_key,
        base_addresses={"api": url} if url else None,
        max_network_retries=1,  # With more, a Stripe that hangs would outlast a load balancer's minute.
        http_client=stripe.RequestsClient(timeout=20),
    )
