"""Cuts a tall screenshot into tiles that models accept and can still read."""

import io

MAX_SIDE = 1568
"""Models shrink a larger picture themselves, after which its coordinates are not the page's."""


def cut_tiles(picture: bytes, first: int, most: int) -> tuple[list[bytes], int, float]:
    """Up to `most` JPEG tiles from number `first` (from 1), how many there are in all, and their scale."""
    from PIL import Image

    image = Image.open(io.BytesIO(picture)).convert("RGB")
    scale = min(1, MAX_SIDE / image.width)
    if scale < 1:
        image = image.resize((MAX_SIDE, max(1, round(image.height * scale))))
    tops = range(0, image.height, MAX_SIDE)
    tiles = []
    for top in tops[first - 1 : first - 1 + most]:
        image.crop((0, top, image.width, min(top + MAX_SIDE, image.height))).save(
            tile := io.BytesIO(), "JPEG", quality=80
        )
        tiles.append(tile.getvalue())
    return tiles, len(tops), scale
