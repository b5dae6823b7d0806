"""The devices that a session can present itself as."""

from typing import Literal, NamedTuple

from pydantic import Field

from cellwright_wire.base import Request

Device = Literal["iphone", "ipad", "android", "android_tablet"]
ColorScheme = Literal["light", "dark"]


class Geolocation(Request):
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)
    accuracy: float = Field(10, ge=0, le=1e7, description="In metres.")


class Preset(NamedTuple):
    width: int
    height: int
    user_agent: str
    """`{version}` stands for the browser's own."""


_SAFARI = "AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1"
_CHROME = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{version}"

PRESETS: dict[Device, Preset] = {
    "iphone": Preset(393, 659, f"Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) {_SAFARI}"),
    "ipad": Preset(820, 1106, f"Mozilla/5.0 (iPad; CPU OS 18_5 like Mac OS X) {_SAFARI}"),
    "android": Preset(412, 839, f"{_CHROME} Mobile Safari/537.36"),
    "android_tablet": Preset(800, 1200, f"{_CHROME} Safari/537.36"),
}
