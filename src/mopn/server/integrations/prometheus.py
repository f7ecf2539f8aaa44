"""Prometheus metrics. An offline camera has no count, so that graphs show a gap."""

from collections.abc import Iterable, Mapping

from prometheus_client import (
    CollectorRegistry,
    Gauge,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client import Counter as Total

from mopn.server.cameras.state import CameraState


def exposition(states: Iterable[CameraState], earlier: Mapping[tuple[str, str, str], int]) -> bytes:
    """Crossings leave out the `earlier` ones: to Prometheus, a total that dips has restarted."""
    disable_created_metrics()  # the registry is new each time, and the totals are not
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)

    def gauge(name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"mopn_{name}", meaning, ["camera", *labels], registry=registry)

    up, rate = gauge("camera_up", "1 while it is live"), gauge("frames_per_second", "Counted")
    people, alerts = gauge("people", "In the whole picture"), gauge("alerts", "Alerts that are on")
    in_zone = gauge("zone_people", "In a zone", "zone")
    crowding = gauge("zone_people_per_m2", "On a zone's floor", "zone")
    crossings = Total(
        "mopn_crossings", "Across a line", ["camera", "line", "direction"], registry=registry
    )
    troubled = gauge("camera_problem", "1 while it is offline or its scene cannot be used")
    for state in states:
        troubled.labels(state.name).set(state.problem is not None)
        up.labels(state.name).set(state.count is not None)
        if state.count is None:
            continue
        for metric, value in (
            (rate, state.fps),
            (people, state.count),
            (alerts, len(state.alerts)),
        ):
            metric.labels(state.name).set(value)
        for name, zone in state.zones.items():
            in_zone.labels(state.name, name).set(zone.count)
            if zone.per_m2 is not None:
                crowding.labels(state.name, name).set(zone.per_m2)
        for name, line in state.lines.items():
            for direction, total in (("in", line.entered), ("out", line.left)):
                if total is not None:
                    crossings.labels(state.name, name, direction).inc(
                        total - earlier[state.name, direction, name]
                    )
    return generate_latest(registry)
