"""The runtime of each mode. Each is imported only when it is used, since Docker's client is slow to load."""

from cellwright_node.browsers.runtimes.base import Runtime
from cellwright_node.browsers.runtimes.settings import RuntimeSettings
from cellwright_wire.extensions import BrowserKind
from cellwright_wire.fleet import Mode


def make_runtime(mode: Mode, settings: RuntimeSettings, kind: BrowserKind = "shell") -> Runtime:
    if mode == "hosted":
        from cellwright_node.browsers.runtimes.docker import DockerRuntime

        return DockerRuntime(settings, kind)
    from cellwright_node.browsers.runtimes.process import ProcessRuntime

    return ProcessRuntime(settings, kind)
