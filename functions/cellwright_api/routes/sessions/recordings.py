"""A session's recording: whole, and a piece at a time for a replay."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated, Any, cast

from litestar import Response, Router, delete, get, post
from litestar.di import NamedDependency, Provide
from litestar.params import FromPath, HeaderParameter, PathParameter, QueryParameter, SkipValidation
from litestar.response import Redirect, Stream

from cellwright_api.web.access import AnyRequest, TheCaller, ThePage, ThePlane, needs
from cellwright_core.domains.keys.revocation_watch import KeyWatch
from cellwright_core.domains.recordings.repository import require_recorded
from cellwright_core.domains.sessions.repository import SessionRow, get_session
from cellwright_core.infra.database.paging import PageRequest
from cellwright_core.workflows.recordings import downloads as service
from cellwright_core.workflows.recordings import replay
from cellwright_core.workflows.recordings.har import open_har
from cellwright_core.workflows.recordings.video import request_video
from cellwright_wire.base import Listing
from cellwright_wire.errors import CellwrightError
from cellwright_wire.recordings import Event, Frame, RecordedStep, Recording
from cellwright_wire.scopes import Scope

TheSession = NamedDependency[SkipValidation[SessionRow]]
Number = Annotated[int, PathParameter(ge=1, le=2**31 - 1)]

_EVENT_STREAM = "text/event-stream"
# The bytes came from a hostile browser, and must never be taken for a page of our origin.
_AS_LABELLED = {"X-Content-Type-Options": "nosniff"}


async def _session(plane: ThePlane, caller: TheCaller, session_id: FromPath[str]) -> SessionRow:
    return await plane.db.read(get_session, caller.workspace_id, session_id)


@get("/events")
async def get_events(
    request: AnyRequest,
    plane: ThePlane,
    caller: TheCaller,
    session: TheSession,
    page: ThePage,
    types: Annotated[
        str,
        QueryParameter(
            name="type",
            max_length=500,
            description="Event types, separated by commas. Default: all but frame and snapshot.",
        ),
    ] = "",
    last_event_id: Annotated[str | None, HeaderParameter(name="Last-Event-ID", required=False)] = None,
) -> Listing[Event]:
    """Oldest first. With `Accept: text/event-stream` it is a stream, which ends with the session."""
    wanted = types.lower().replace(",", " ").split()
    after = replay.event_id_in(last_event_id or page.cursor, "Last-Event-ID" if last_event_id else "cursor")
    if _EVENT_STREAM not in request.headers.get("accept", "").lower():
        return await replay.list_events(plane, session, wanted, PageRequest(str(after), page.limit))
    require_recorded(session)
    following = PageRequest(str(after), 1)
    if session.status == "closed" and not (await replay.list_events(plane, session, wanted, following)).data:
        return cast(Listing[Event], Response(None, status_code=204))  # EventSource then stops reconnecting.
    messages = _messages(
        replay.follow_events(plane, session, wanted, after), request.app.state.key_watch, caller.key_id
    )
    headers = {"X-Accel-Buffering": "no"}
    return cast(Listing[Event], Stream(messages, media_type=_EVENT_STREAM, headers=headers))


async def _messages(batches: AsyncIterator[list[Event]], watch: KeyWatch, key_id: str) -> AsyncIterator[str]:
    lapsed = asyncio.ensure_future(watch.until_lapsed(key_id))
    waiting: asyncio.Future[Any] = lapsed
    try:
        yield "retry: 1000\n\n"
        with suppress(CellwrightError):  # The client reconnects, and is then told why.
            while True:
                waiting = asyncio.ensure_future(anext(batches, None))
                await asyncio.wait([waiting, lapsed], return_when=asyncio.FIRST_COMPLETED)
                if lapsed.done() or (events := waiting.result()) is None:
                    return
                # No `event:` line, so that EventSource gives every type to `onmessage`.
                yield "".join(f"id: {e.id}\ndata: {e.model_dump_json()}\n\n" for e in events) or ": idle\n\n"
    finally:
        lapsed.cancel()
        waiting.cancel()


@get("/steps")
async def list_steps(plane: ThePlane, session: TheSession, page: ThePage) -> Listing[RecordedStep]:
    """Each action, oldest first."""
    return await replay.list_steps(plane, session, page)


@get("/steps/{seq:int}/picture", media_type="image/jpeg")
async def get_step_picture(plane: ThePlane, session: TheSession, seq: Number) -> Response[bytes]:
    return _picture(await replay.read_picture(plane, session, f"steps/{seq}"))


@get("/frames")
async def list_frames(plane: ThePlane, session: TheSession, page: ThePage) -> Listing[Frame]:
    """The active tab's repaints, oldest first."""
    return await replay.list_frames(plane, session, page)


@get("/frames/{number:int}/picture", media_type="image/jpeg")
async def get_frame_picture(plane: ThePlane, session: TheSession, number: Number) -> Response[bytes]:
    return _picture(await replay.read_picture(plane, session, f"frames/{number}"))


@get("/recording", media_type="application/gzip")
async def download_recording(plane: ThePlane, caller: TheCaller, session: TheSession) -> Response[bytes]:
    """A .tar.gz, or a redirect to one. It is `recording_pending` until the closed session's recording is stored."""
    return _attachment(await service.download_archive(plane, caller, session))


@get("/recording/har", media_type="application/har+json")
async def download_har(plane: ThePlane, session: TheSession) -> Stream:
    """The requests that have ended so far, as a HAR file with no headers or bodies."""
    headers = _AS_LABELLED | {"Content-Disposition": f'attachment; filename="{session.id}.har"'}
    return Stream(await open_har(plane, session), media_type="application/har+json", headers=headers)


@get("/recording/status")
async def get_recording_status(plane: ThePlane, session: TheSession) -> Recording:
    return await plane.db.read(service.describe_recording, session)


@delete("/recording", opt=needs(Scope.WORKSPACE_MANAGE))
async def delete_recording(plane: ThePlane, caller: TheCaller, session: TheSession) -> None:
    """Deletes a closed session's events, pictures, states, video and downloads."""
    await plane.db.write(service.delete_recording, caller, session)


@post("/recording/video", status_code=202)
async def make_video(plane: ThePlane, session: TheSession) -> Recording:
    """Has a closed session's frames made into an MP4, if that has not been done."""
    require_recorded(session)
    await plane.db.write(request_video, session.id)
    return await plane.db.read(service.describe_recording, session)


@get("/recording/video", media_type="video/mp4")
async def download_video(plane: ThePlane, caller: TheCaller, session: TheSession) -> Response[bytes]:
    """The MP4, or a redirect to it."""
    return _attachment(await service.download_video(plane, caller, session))


def _picture(jpeg: bytes) -> Response[bytes]:
    return Response(jpeg, media_type="image/jpeg", headers=_AS_LABELLED | {"Cache-Control": "private, max-age=3600"})


def _attachment(download: service.Download) -> Response[Any]:
    if isinstance(download.source, str):
        return Redirect(download.source, status_code=302, media_type="text/plain")
    headers = {
        "Content-Disposition": f'attachment; filename="{download.filename}"',
        "Content-Length": str(download.size),
    }
    return Stream(download.source, media_type=download.media_type, headers=_AS_LABELLED | headers)


ROUTES = [
    Router(
        "/v1/sessions/{session_id:str}",
        route_handlers=[
            *(get_events, list_steps, get_step_picture, list_frames, get_frame_picture),
            *(download_recording, download_har, get_recording_status, delete_recording, make_video, download_video),
        ],
        dependencies={"session": Provide(_session)},
        tags=["recordings"],
        opt=needs(Scope.SESSIONS_READ),
    )
]
