"""A picture of an open dialog. No screenshot can be taken behind one, and a computer-use model sees nothing else."""

import io
import textwrap

from cellwright_wire.results import Dialog
from cellwright_wire.sessions import Viewport


def draw_dialog(dialog: Dialog) -> bytes:
    """As a JPEG. Its font has only the Latin script."""
    from PIL import Image, ImageDraw

    keys = "Press Enter for OK, or Escape for Cancel. The mouse does nothing here."
    how = f"Type the answer, which also sends it. {keys}" if dialog.type == "prompt" else keys
    message = textwrap.fill(dialog.message[:5000], 80, max_lines=12)
    size = Viewport()
    image = Image.new("RGB", (size.width, size.height), "white")
    text = f"The page has opened a dialog ({dialog.type}):\n\n{message}\n\n{textwrap.fill(how, 80)}"
    ImageDraw.Draw(image).multiline_text((60, 60), text, fill="black", font_size=24, spacing=8)
    image.save(picture := io.BytesIO(), "JPEG", quality=80)
    return picture.getvalue()
