"""Extensions for the tests to upload."""

import json
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

MANIFEST = {"manifest_version": 3, "name": "Marker", "version": "1.0"}


def zipped(files):
    """Each key is a name or a `ZipInfo`."""
    packed = BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, json.dumps(content) if isinstance(content, dict | list) else content)
    return packed.getvalue()


def extension(script=None, worker=None, files=None, **fields):
    """With a content script for every page, and a service worker."""
    manifest, files = MANIFEST | {"host_permissions": ["<all_urls>"]} | fields, dict(files or {})
    if script:
        manifest["content_scripts"] = [{"matches": ["<all_urls>"], "js": ["script.js"], "run_at": "document_end"}]
        files["script.js"] = script
    if worker:
        manifest["background"] = {"service_worker": "worker.js"}
        files["worker.js"] = worker
    return zipped({"manifest.json": manifest, **files})


def marker(title="Marked"):
    return extension(script=f"document.title = '{title}'")
