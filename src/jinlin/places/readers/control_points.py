"""Control points: places that two tables seem to share, whose offsets reveal their coordinate systems."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from jinlin import geo
from jinlin.core.arrays import Float64Array
from jinlin.geo.sphere import Points
from jinlin.geo.systems import Crs
from jinlin.places.table import PlaceTable

CrsPair = tuple[Crs | None, Crs | None]

_NAME_SAMPLE_ROWS = 5000
_POSITION_SAMPLE_ROWS = 200
_MAX_NAME_FREQUENCY = 20
# The typical distance between two coordinates of one place.
_COORDINATE_ERROR_M = 40
# A different place with the same name is uniformly distributed within this radius.
_OUTLIER_RADIUS_M = 3000


@dataclass(frozen=True, eq=False)
class ControlPoints:
    """Points of the left table, and a function that finds their nearest candidates in the right table."""

    points: Points
    find_partners: Callable[[Points], Points]
    is_name_based: bool
    """Whether partners share a name, or are only nearest neighbours."""

    def __len__(self) -> int:
        return len(self.points[0])

    @property
    def likelihood_noise(self) -> float:
        """How much the log-likelihoods of two hypotheses can differ at random."""
        return 0 if self.is_name_based else 4 * float(np.sqrt(len(self)))

    def pair_points(self, systems: CrsPair) -> tuple[Points, Points]:
        """Return the points converted from `systems[0]` to `systems[1]`, and their partners."""
        left_crs, right_crs = systems
        points = self.points
        if left_crs and right_crs:
            points = geo.convert(*points, source=left_crs, target=right_crs)
        return points, self.find_partners(points)

    def compute_distances(self, systems: CrsPair) -> Float64Array:
        """Return the metres from each point to its partner, if the tables are in `systems`."""
        points, partners = self.pair_points(systems)
        return geo.distance(*points, *partners)

    def compute_log_likelihood(self, systems: CrsPair) -> float:
        """Return the log-likelihood of the offsets, if the tables are in `systems`."""
        squared_scale = _COORDINATE_ERROR_M**2 + self.compute_distances(systems) ** 2
        inlier_density = _COORDINATE_ERROR_M / (2 * np.pi * squared_scale**1.5)
        outlier_density = 0.5 / (np.pi * _OUTLIER_RADIUS_M**2)
        return float(np.log(inlier_density + outlier_density).sum())


def pair_by_name(left: PlaceTable, right: PlaceTable) -> ControlPoints:
    """Return the rows of `left` whose name also occurs in `right`."""
    sampling_interval = min(len(left), len(right)) // _NAME_SAMPLE_ROWS + 1
    left_sample, right_sample = (_sample_names(table, sampling_interval) for table in (left, right))
    pairs = left_sample.unique().with_row_index().join(right_sample, on="name").sort("index")
    _, group_starts, groups = np.unique(pairs["index"].to_numpy(), return_index=True, return_inverse=True)
    left_lng, left_lat, right_lng, right_lat = (
        pairs[column].to_numpy() for column in ("lng", "lat", "lng_right", "lat_right")
    )

    def find_partners(points: Points) -> Points:
        distances = geo.distance(points[0][groups], points[1][groups], right_lng, right_lat)
        nearest = np.lexsort((distances, groups))[group_starts]
        return right_lng[nearest], right_lat[nearest]

    return ControlPoints((left_lng[group_starts], left_lat[group_starts]), find_partners, is_name_based=True)


def _sample_names(table: PlaceTable, sampling_interval: int) -> pl.DataFrame:
    # Sampling by a hash of the name selects the same names from both tables, in any row order.
    sample = table.frame.select("name", "lng", "lat").filter(pl.col("name").hash() % sampling_interval == 0)
    key = pl.col("name").str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\W", "")
    sample = sample.drop_nulls().with_columns(key).filter(pl.col("name") != "")
    return sample.filter(pl.len().over("name") <= _MAX_NAME_FREQUENCY)


def pair_by_position(left: PlaceTable, right: PlaceTable) -> ControlPoints:
    """Return rows of `left` paired with their nearest neighbours in `right`, regardless of name."""
    from scipy.spatial import KDTree

    left_points, right_points = (
        table.frame.select("lng", "lat").drop_nulls().unique() for table in (left, right)
    )
    sample = left_points.sort("lng", "lat").gather_every(left_points.height // _POSITION_SAMPLE_ROWS + 1)
    right_lng, right_lat = right_points.to_numpy().T
    tree = KDTree(geo.to_cartesian(right_lng, right_lat), balanced_tree=False)

    def find_partners(points: Points) -> Points:
        _, nearest = tree.query(geo.to_cartesian(*points))
        return right_lng[nearest], right_lat[nearest]

    points = sample["lng"].to_numpy(), sample["lat"].to_numpy()
    return ControlPoints(points, find_partners, is_name_based=False)
