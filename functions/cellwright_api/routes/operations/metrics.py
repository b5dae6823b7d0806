"""Prometheus metrics. Every replica reports its own requests, and the same figures for the whole fleet."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from litestar import Response, get
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.metrics_core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from redis.exceptions import RedisError
from sqlalchemy.exc import SQLAlchemyError

from cellwright_api.web.access import AnyRequest, ThePlane, token_of
from cellwright_core.workflows.fleet.health import Vitals, read_vitals
from cellwright_plumbing.tokens import same_secret
from cellwright_wire.errors import UNAUTHORIZED


@dataclass
class _Fleet(Collector):
    vitals: Vitals | None
    redis_up: bool

    def collect(self) -> Iterator[Metric]:
        yield _gauge("store_up", "Whether it answers.", "store", {"sql": bool(self.vitals), "redis": self.redis_up})
        if vitals := self.vitals:
            fleet = {entry.node.id: entry for entry in vitals.nodes}
            offered = {id: 0 if e.lost or e.node.draining else e.node.capacity for id, e in fleet.items()}
            yield _gauge("node_sessions", "Live sessions.", "node", {id: e.sessions for id, e in fleet.items()})
            yield _gauge("node_capacity", "Zero while lost or draining.", "node", offered)
            yield _gauge(
                "node_silent_seconds", "Since its heartbeat.", "node", {id: e.silent_s for id, e in fleet.items()}
            )
            yield _gauge("fleet_load", "Add a node above 0.7, and drain one below 0.3.", "region", vitals.load)
            yield _gauge("tasks_unstarted", "Due for over a minute.", "kind", vitals.unstarted_tasks)
            yield _gauge("tasks_failing", "Failed three times or more.", "kind", vitals.failing_tasks)


def _gauge(name: str, help_text: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"cellwright_{name}", help_text, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


@get("/metrics", include_in_schema=False)
async def metrics(request: AnyRequest, plane: ThePlane) -> Response[bytes]:
    token = request.app.state.settings.metrics_token
    if token is None or not same_secret(token_of(request), token.get_secret_value()):
        raise UNAUTHORIZED("Send the operator's CELLWRIGHT_METRICS_TOKEN as the bearer.")
    fleet = _Fleet(None, redis_up=False)
    with suppress(SQLAlchemyError):
        fleet.vitals = await plane.db.read(read_vitals)
    with suppress(RedisError):
        fleet.redis_up = bool(await plane.redis.ping())
    return Response(generate_latest() + generate_latest(fleet), headers={"Content-Type": CONTENT_TYPE_LATEST})


ROUTES = [metrics]
