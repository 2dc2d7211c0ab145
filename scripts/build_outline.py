"""Rebuild src/jinlin/geo/outline.npz, the grid of where Chinese maps shift coordinates.

    pip install shapely
    npm pack world-atlas@2.0.2 && tar xf world-atlas-2.0.2.tgz
    python scripts/build_outline.py package/countries-10m.json

The borders are Natural Earth's (public domain), as TopoJSON.
"""

import json
import sys
from pathlib import Path

import numpy as np
import shapely

from jinlin.geo.outline import CELL_DEGREES, COLUMN_COUNT, GRID_FILE, ROW_COUNT, SOUTH, WEST

OFFSET_COUNTRIES = {"China", "Hong Kong", "Macao", "Taiwan"}
SEA_DEGREES = 1.0  # Includes small islands, bridges and reclaimed land.
# The borders are drawn to a kilometre or two, and towns such as Dandong lie right on them.
BORDER_DEGREES = 0.02


def read_countries(path: Path) -> dict[str, shapely.Geometry]:
    topology = json.loads(path.read_text(encoding="utf-8"))
    scale, origin = topology["transform"]["scale"], topology["transform"]["translate"]
    arcs = [np.cumsum(arc, axis=0) * scale + origin for arc in topology["arcs"]]

    def build_ring(indices: list[int]) -> np.ndarray:
        return np.vstack([arcs[i] if i >= 0 else arcs[~i][::-1] for i in indices])

    countries = {}
    for country in topology["objects"]["countries"]["geometries"]:
        parts = country["arcs"] if country["type"] == "MultiPolygon" else [country["arcs"]]
        exteriors = [build_ring(part[0]) for part in parts]
        polygons = [shapely.Polygon(exterior).buffer(0) for exterior in exteriors if len(exterior) > 3]
        countries[country["properties"]["name"]] = shapely.union_all(polygons)
    return countries


def main(path: Path) -> None:
    countries = read_countries(path)
    land = shapely.union_all([countries.pop(name) for name in sorted(OFFSET_COUNTRIES)])
    with_sea = land.simplify(0.05).buffer(SEA_DEGREES)
    neighbours = shapely.union_all([c for c in countries.values() if c.intersects(with_sea)])
    foreign = neighbours.simplify(CELL_DEGREES).buffer(0.1)
    area = with_sea.difference(foreign).union(land.buffer(BORDER_DEGREES, quad_segs=2))
    shapely.prepare(area)
    lng = WEST + (np.arange(COLUMN_COUNT) + 0.5) * CELL_DEGREES
    rows = [shapely.contains_xy(area, lng, SOUTH + (row + 0.5) * CELL_DEGREES) for row in range(ROW_COUNT)]
    np.savez_compressed(GRID_FILE, bits=np.packbits(np.concatenate(rows), bitorder="little"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
