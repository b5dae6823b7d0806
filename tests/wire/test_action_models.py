import runpy
from pathlib import Path

import cellwright_node.actions.dispatch  # noqa: F401 - It imports every handler.
from cellwright_node.actions.handlers.context import HANDLERS
from cellwright_wire.actions import ACTION_MODELS, BaseAction


def test_every_action_model_can_be_sent_and_has_a_handler():
    assert set(BaseAction.__subclasses__()) == set(ACTION_MODELS.values()) == set(HANDLERS)


def test_the_typescript_constants_are_up_to_date():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "write_typescript_constants.py"))
    assert script["PATH"].read_text() == script["source"]()
