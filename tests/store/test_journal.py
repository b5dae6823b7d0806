from contextlib import closing

import pytest

from cellwright_node.session.journal import Journal


def test_a_journal_cut_at_any_byte_keeps_every_whole_entry_and_goes_on(tmp_path):
    path = tmp_path / "journal"
    with closing(Journal(path)) as journal:
        journal.set("seq", 1)
        journal.begin("key", "digest")
        begun = journal.size
        journal.finish("key", "reply")
    whole = path.read_bytes()

    for length in range(len(whole) + 1):
        path.write_bytes(whole[:length])
        with closing(Journal(path)) as journal:
            journal.set("after", True)
        with closing(Journal(path)) as journal:
            assert journal.state["after"]
            assert ("key" in journal.attempts) == (length >= begun)
            if length >= begun:
                assert journal.reply(journal.attempts["key"]) == ("reply" if length == len(whole) else None)


def test_a_later_format_is_refused_and_left_whole(tmp_path):
    (path := tmp_path / "journal").write_text('{"format": 99}\n')
    with pytest.raises(ValueError, match="later release"):
        Journal(path)
    assert path.read_text() == '{"format": 99}\n'
