"""Live view: from a person's input to the frame that shows it."""

import io
import itertools
from collections.abc import Iterator
from contextlib import closing

from PIL import Image

from benchmarks.arena import Arena
from benchmarks.timing import Row, Stopwatch, race, until_quiet
from tests.live.viewers import Viewer

_SWITCH = """<body bgcolor=black onkeydown="document.body.bgColor = event.key == 'w' ? 'white' : 'black'">
<h1 style="margin: 80px; color: gray">Each key turns the page black or white</h1>"""


def _is_white(jpeg: bytes) -> bool:
    return Image.open(io.BytesIO(jpeg)).convert("L").crop((0, 0, 1, 1)).tobytes()[0] > 127


def input_to_frame(arena: Arena) -> Iterator[Row]:
    stack, keys = arena.docker, itertools.cycle("wb")
    with (
        stack.sdk().sessions.create(arena.site.page(_SWITCH)) as session,
        closing(Viewer(session.live_url, key=stack.admin_key)) as viewer,
    ):
        viewer.take_over()

        def ours(timed: Stopwatch) -> None:
            key = next(keys)
            with timed():  # Decoding is inside, as it is for a person.
                viewer.send("key_down", key=key)
                while _is_white(viewer.next("frame")["jpeg"]) != (key == "w"):
                    pass

        row = Row("Live view: a key press to the decoded frame that shows it", target="under 100 ms")
        yield race(row, {"Docker cell": ours}, {}, arena.rounds, until_quiet)
