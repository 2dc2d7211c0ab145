"""Speed and accuracy of coordinate conversion, beside coord-convert."""

from functools import partial
from timeit import repeat, timeit

import numpy as np

from benchmarks.harness import CaseContext, ResultTable, register_case
from jinlin import geo


@register_case("geo-speed")
def measure_speed(context: CaseContext) -> ResultTable:
    point_count = 10_000 if context.quick else 1_000_000
    lng, lat = np.random.default_rng(0).uniform([104, 25], [118, 38], (point_count, 2)).T.copy()
    rows = []
    for system in ("gcj02", "bd09"):
        convert = partial(geo.convert, lng, lat, source=system, target="wgs84")
        seconds = min(repeat(convert, number=1, repeat=3))
        row = {"From": system, "jinlin": f"{seconds:.3f} s"}
        if context.with_peers:
            peer_seconds = _time_peer(system, lng, lat)
            row |= {"coord-convert": f"{peer_seconds:.1f} s", "Speed-up": f"{peer_seconds / seconds:.0f}x"}
        round_trip = geo.convert(*convert(), source="wgs84", target=system)
        max_error_m = geo.distance(lng, lat, *round_trip).max()
        rows.append(row | {"jinlin's worst round trip": f"{max_error_m * 1000:.1f} mm"})
    return ResultTable("Coordinate conversion", "1M points to WGS-84: the call alone, on one core.", rows)


def _time_peer(system: str, lng: np.ndarray, lat: np.ndarray) -> float:
    from coord_convert import transform

    convert = {"gcj02": transform.gcj2wgs, "bd09": transform.bd2wgs}[system]
    points = np.column_stack([lng, lat]).tolist()
    return timeit(lambda: [convert(*point) for point in points], number=1)
