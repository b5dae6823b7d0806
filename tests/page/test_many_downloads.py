import pytest

from cellwright_wire.actions import MAX_FILES

# Chromium lets a frame start only ten downloads a second.
PAGE = """<script>
const newFrame = () => document.body.appendChild(Object.assign(document.createElement("iframe"), {hidden: true}));
const save = (name, frame = newFrame()) => Object.assign(frame.contentDocument.createElement("a"), {
  href: URL.createObjectURL(new Blob([new Uint8Array(100)])), download: name,
}).click();
</script><button onclick="for (let n = 0, f = newFrame(); n < 10; n++) save(`${n}.bin`, f)">Save</button>"""


@pytest.mark.slow
def test_as_many_downloads_as_a_session_may_have_make_a_small_journal_and_the_next_is_said_to_fail(stack, client, site):
    session = client.sessions.create(site.page(PAGE), record=False)
    complete = set()
    while len(complete) < MAX_FILES:
        step = session.act([{"type": "click", "selector": "button"}], snapshot="none")
        assert step.results[0].seq < 200
        complete |= {file.id for file in step.downloads if file.status == "complete"}
    assert (stack.data / "node" / "sessions" / session.id / "journal").stat().st_size < 2**20
    step = session.act([{"type": "evaluate", "expression": "save('more.bin')"}, {"type": "wait", "download": True}])
    assert (step.failure.code, f"may have {MAX_FILES} files" in step.failure.message) == ("download_failed", True)
