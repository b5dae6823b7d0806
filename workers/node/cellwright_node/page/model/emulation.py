"""How a session's browser presents itself, as commands for each kind of target."""

import re

from cellwright_node.cdp.connection import Command, Params
from cellwright_wire.devices import PRESETS
from cellwright_wire.sessions import BrowserOptions, Viewport

_PLATFORMS = [
    ("Android", "Android", "Linux armv81"),
    ("Windows", "Windows", "Win32"),
    ("iPhone", "iOS", "iPhone"),
    ("iPad", "iOS", "iPad"),
    ("Macintosh", "macOS", "MacIntel"),
    ("CrOS", "Chrome OS", "Linux x86_64"),
]


class Emulation:
    def __init__(self, user_agent: str, version: str) -> None:
        self.options = BrowserOptions()
        self.viewport = self.options.viewport
        self._user_agent = user_agent
        self._version = version

    def commands(self, kind: str) -> list[Command]:
        """Locale and time zone belong to a process, so every target but the first in one refuses them, harmlessly."""
        options = self.options
        domain = "Emulation" if kind in ("page", "iframe") else "Network"
        commands: list[Command] = [(f"{domain}.setUserAgentOverride", self._identity())]
        if options.locale:
            commands.append(("Emulation.setLocaleOverride", {"locale": options.locale}))
        if options.timezone:
            commands.append(("Emulation.setTimezoneOverride", {"timezoneId": options.timezone}))
        if options.ignore_https_errors:
            commands.append(("Security.setIgnoreCertificateErrors", {"ignore": True}))
        if kind in ("page", "iframe"):
            commands += self._surroundings()
        if kind == "page":
            commands += [metrics(self.viewport), ("Emulation.setFocusEmulationEnabled", {"enabled": True})]
        return commands

    def hint_headers(self) -> dict[str, str]:
        brands = self._identity().get("userAgentMetadata", {}).get("brands", ())
        return {"sec-ch-ua": ", ".join(f'"{brand["brand"]}";v="{brand["version"]}"' for brand in brands)}

    def _surroundings(self) -> list[Command]:
        options, commands = self.options, list[Command]()
        if options.has_touch:
            commands.append(("Emulation.setTouchEmulationEnabled", {"enabled": True, "maxTouchPoints": 5}))
        if options.geolocation:
            commands.append(("Emulation.setGeolocationOverride", options.geolocation.model_dump()))
        if options.color_scheme:
            features = [{"name": "prefers-color-scheme", "value": options.color_scheme}]
            commands.append(("Emulation.setEmulatedMedia", {"features": features}))
        return commands

    def _identity(self) -> Params:
        device = self.options.device
        usual = PRESETS[device].user_agent.format(version=self._version) if device else self._user_agent
        user_agent, locale = self.options.user_agent or usual, self.options.locale or "en-US"
        system, platform = next((p[1:] for p in _PLATFORMS if p[0] in user_agent), ("Linux", "Linux x86_64"))
        languages = ",".join(dict.fromkeys([locale, locale.partition("-")[0]]))
        identity: Params = {"userAgent": user_agent, "acceptLanguage": languages, "platform": platform}
        # Without metadata no client hints are sent, which is right for a browser that is not Chrome.
        if chrome := re.search(r"Chrome/((\d+)[\d.]*)", user_agent):
            full = self._version if self._version.startswith(f"{chrome[2]}.") else chrome[1]
            brands = {"Chromium": full, "Google Chrome": full, "Not_A Brand": "24.0.0.0"}
            identity["userAgentMetadata"] = {
                "brands": [{"brand": name, "version": number.partition(".")[0]} for name, number in brands.items()],
                "fullVersionList": [{"brand": name, "version": number} for name, number in brands.items()],
                "fullVersion": full,
                "platform": system,
                "platformVersion": "",
                "architecture": "" if system == "Android" else "x86",
                "bitness": "64",
                "model": "",
                "mobile": "Mobile" in user_agent,
            }
        return identity


def metrics(viewport: Viewport) -> Command:
    width, height = viewport.width, viewport.height
    size = {"width": width, "height": height, "screenWidth": width, "screenHeight": height}
    return "Emulation.setDeviceMetricsOverride", size | {"deviceScaleFactor": 1, "mobile": False}
