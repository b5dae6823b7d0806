import pytest


@pytest.fixture
def record(client):
    """Makes a routine of the actions that follow the opening of a page."""

    def make(url, *actions, **options):
        with client.sessions.create(url=url) as session:
            session.act(list(actions))
            return client.routines.create("Test", session_id=session.id, **options)

    return make


@pytest.fixture
def finish(client):
    """Runs a routine to its end, good or bad."""

    def run(routine, params=None, **options):
        return client.runs.wait(client.routines.start(routine.id, params, **options).id, timeout_s=40)

    return run
