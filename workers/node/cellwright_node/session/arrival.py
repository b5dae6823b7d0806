"""Writes the journal of a session as it arrives on this node: a new one, or one that wakes from its mirror."""

import shutil
from pathlib import Path

from cellwright_node.browsers.browser import ContextRecord
from cellwright_node.page.model.files import safe_name
from cellwright_node.session.journal import Journal
from cellwright_protocol.nodes import Allocation, Waking
from cellwright_protocol.segments import Extent, SegmentReader, unpack

_REFS_PASSED_OVER = 1_000_000
"""A lost host may have given refs that the mirror does not know of, and none may come to mean something else."""
_HOST_LOST = "Its host was lost, so it is as it was last saved. What happened in the two seconds before may be missing."


async def open_journal(
    folder: Path, allocation: Allocation, context: ContextRecord, mirror: SegmentReader | None
) -> Journal:
    """If it raises, the folder is gone."""
    journal = None
    try:
        if isinstance(allocation, Waking) and mirror:
            # Beside its place, so that a restart does not adopt a part of it, or another node's browser.
            draft = folder.with_suffix(".arriving")
            try:
                files = await unpack(mirror, draft, Extent(*allocation.extent))
                journal = Journal(draft / "journal")
                _go_on(journal, allocation, {file.id for file in files})
                _begin(journal, allocation, context)
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
        else:
            folder.mkdir(exist_ok=True)
            journal = Journal(folder / "journal")
            _begin(journal, allocation, context)
    except BaseException:
        if journal:
            journal.close()
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return journal


def _begin(journal: Journal, allocation: Allocation, context: ContextRecord) -> None:
    journal.spec.commit(allocation.spec)
    if restrictions := {*allocation.spec.restrictions, *journal.restrictions.get()}:
        journal.restrictions.commit(sorted(restrictions))
    journal.context.commit(context)


def _go_on(journal: Journal, waking: Waking, file_ids: set[str]) -> None:
    """Another node wrote this journal, so it is not trusted with a path."""
    journal.outcome.commit(None)
    for file_id, file in journal.files.read().items():
        if file.id != file_id or file_id not in file_ids:
            journal.files.put(file_id, None)
        elif file.name != safe_name(file.name):
            journal.files.put(file_id, file.model_copy(update={"name": safe_name(file.name)}))
    if waking.host_lost:
        journal.reserved_refs.commit(journal.reserved_refs.get() + _REFS_PASSED_OVER * waking.spec.placement)
    untold = [] if journal.told_of_wake.get() else journal.wake_news.get() or []
    journal.told_of_wake.set([])
    notes = [*untold, *[_HOST_LOST] * waking.host_lost, *waking.notes]
    journal.wake_news.set(list(dict.fromkeys(notes)))
