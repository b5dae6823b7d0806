import json
from contextlib import closing

import pytest

from tests.business.fake_stripe import FakeStripe
from tests.business.plans import PLANS
from tests.harness.site import Site
from tests.harness.stack import Stack


@pytest.fixture(scope="package")
def stripe_server():
    with closing(Site()) as site:
        yield FakeStripe(site)


@pytest.fixture(scope="package")
def hosted(tmp_path_factory, postgres, inbox, stripe_server):
    """As a business would run it: Postgres, open signup, SMTP, plans and Stripe."""
    env = {
        "CELLWRIGHT_DATABASE_URL": postgres.new_database(),
        "CELLWRIGHT_SIGNUP_OPEN": "1",
        "CELLWRIGHT_SMTP_HOST": "127.0.0.1",
        "CELLWRIGHT_SMTP_PORT": str(inbox.port),
        "CELLWRIGHT_SMTP_SECURITY": "none",
        "CELLWRIGHT_PLANS": json.dumps(PLANS),
        "CELLWRIGHT_PLAN_CHECK_S": "0.3",
        "CELLWRIGHT_CREATE_WAIT_S": "0",
        "CELLWRIGHT_WEBHOOK_RETRY_S": "[0.1, 0.1]",
        **stripe_server.environment,
    }
    with closing(Stack(tmp_path_factory.mktemp("hosted"), "--capacity", "20", env=env)) as stack:
        setup = stack.cli("admin", "stripe-setup")
        assert "cellwright.pro.overage" in setup.stdout, setup.stderr
        yield stack
