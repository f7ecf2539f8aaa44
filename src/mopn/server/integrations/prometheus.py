"""Writes Prometheus metrics. An offline camera has no measurements, so that graphs show a gap."""

from collections.abc import Iterable, Mapping

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)

from mopn.scene.measures import MEASURES, Measure, Metric
from mopn.server.cameras.state import CameraState


def _metric_of(measure: Measure) -> Metric:
    prefix = "" if measure.scope == "picture" else f"{measure.scope}_"
    return measure.metric or Metric(prefix + measure.kind, f"In {measure.unit}")


def _labels(measure: Measure, camera: str, name: str) -> dict[str, str]:
    labels = {"camera": camera}
    if measure.scope != "picture":
        labels[measure.scope] = name
    return {**labels, **_metric_of(measure).labels}


def _register_measures(registry: CollectorRegistry) -> dict[str, Counter | Gauge]:
    """Return, by the metric's name, a counter for each running total and a gauge for the rest."""
    collectors: dict[str, Counter | Gauge] = {}
    for measure in MEASURES:
        metric = _metric_of(measure)
        if measure.published and metric.name not in collectors:
            collector = Counter if measure.rollup == "sum" else Gauge
            label_names = list(_labels(measure, camera="", name=""))
            collectors[metric.name] = collector(
                f"mopn_{metric.name}", metric.help, label_names, registry=registry
            )
    return collectors


def exposition(
    states: Iterable[CameraState], totals_at_start: Mapping[tuple[str, str, str], float]
) -> bytes:
    """Return the text of `/metrics`.

    Running totals leave out `totals_at_start`, which are by camera, kind and name. A kill may lose
    the last crossings, and to Prometheus a total that dips has restarted from 0.
    """
    disable_created_metrics()  # the registry is new each time, and the totals are not
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)

    def camera_gauge(name: str, meaning: str) -> Gauge:
        return Gauge(f"mopn_{name}", meaning, ["camera"], registry=registry)

    up = camera_gauge("camera_up", "1 while it is live")
    problem = camera_gauge("camera_problem", "1 while it is offline or its scene cannot be used")
    rate = camera_gauge("frames_per_second", "Counted")
    alerts = camera_gauge("alerts", "Alerts that are on")
    collectors = _register_measures(registry)
    for state in states:
        is_live = state.status == "live"
        up.labels(state.name).set(is_live)
        problem.labels(state.name).set(state.problem is not None)
        if is_live:
            rate.labels(state.name).set(state.fps)
            alerts.labels(state.name).set(len(state.alerts))
        for each in state.measurements:
            measure = each.measure
            if not measure.published or each.value is None:
                continue
            collector = collectors[_metric_of(measure).name]
            earlier = totals_at_start.get((state.name, each.kind, each.name), 0)
            # Each sample is new, and so at 0.
            collector.labels(**_labels(measure, state.name, each.name)).inc(each.value - earlier)
    return generate_latest(registry)
