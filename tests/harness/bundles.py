import io
import json
import tarfile

from tests.harness.waiting import eventually


def _bundle(http, session_id):
    def recording():
        reply = http.get(f"/v1/sessions/{session_id}/recording", follow_redirects=True)
        return reply.content if reply.is_success else None

    return tarfile.open(fileobj=io.BytesIO(eventually(recording, 60)))


def recorded_files(http, session_id):
    """The contents of each file in a closed session's bundle, and those of them that are pictures."""
    with _bundle(http, session_id) as bundle:
        files = [bundle.extractfile(member).read() for member in bundle if member.isfile()]
    return files, [file for file in files if file.startswith(b"\xff\xd8")]


def recorded_events(http, session_id):
    with _bundle(http, session_id) as bundle:
        return [json.loads(line) for line in bundle.extractfile("events.jsonl")]
