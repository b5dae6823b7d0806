import pytest

from cellwright import ActionError
from tests.vault.bank import LOGIN, PASSWORD, fill, leaks


def test_a_vault_value_is_not_kept_in_a_field_and_stays_hidden_after_a_wake(stack, credential, start):
    keeps = (
        "<script>pass.oninput = () => note.value = localStorage.p = pass.value; document.write(localStorage.p)</script>"
    )
    session = start(LOGIN + keeps, record=True)
    assert session.act([fill("#pass", "password")]).ok
    session.sleep()
    mirror = list((stack.data / "storage").glob(f"*/sessions/{session.id}/*/segment"))
    assert mirror
    assert not [path for path in mirror if leaks(path.read_bytes())]

    step = session.act([])
    assert [note.count("holds a secret") for note in step.not_restored] == [1, 1]
    assert "[redacted]" in step.snapshot
    assert PASSWORD not in step.snapshot
    assert not leaks(step.model_dump_json().encode())
    with pytest.raises(ActionError, match="scripts_conflict"):
        session.evaluate("localStorage.p")
