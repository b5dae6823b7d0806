import io
import tarfile

from tests.harness.waiting import eventually


def recorded_files(http, session_id):
    """The contents of each file in a closed session's bundle, and those of them that are pictures."""

    def recording():
        reply = http.get(f"/v1/sessions/{session_id}/recording", follow_redirects=True)
        return reply.content if reply.is_success else None

    with tarfile.open(fileobj=io.BytesIO(eventually(recording))) as bundle:
        files = [bundle.extractfile(member).read() for member in bundle if member.isfile()]
    return files, [file for file in files if file.startswith(b"\xff\xd8")]
