"""Bounding boxes in longitude and latitude."""

from itertools import pairwise
from typing import NamedTuple

from jinlin.core.errors import InputError

BoxLike = str | tuple[float, float, float, float]


class Box(NamedTuple):
    """A bounding box, in degrees."""

    west: float
    south: float
    east: float
    north: float

    def __str__(self) -> str:
        return ",".join(f"{edge:.6f}" for edge in self)

    @property
    def size(self) -> float:
        """The longer side, in degrees."""
        return max(self.east - self.west, self.north - self.south)

    def contains_point(self, lng: float, lat: float) -> bool:
        """Return whether the point (`lng`, `lat`) is inside the box or on its edge."""
        return self.west <= lng <= self.east and self.south <= lat <= self.north

    def intersects_box(self, other: "Box") -> bool:
        """Return whether the box and `other` share any point."""
        return (
            self.west <= other.east
            and other.west <= self.east
            and self.south <= other.north
            and other.south <= self.north
        )

    def add_margin(self, degrees: float) -> "Box":
        """Return the box extended by `degrees` on every side."""
        return Box(self.west - degrees, self.south - degrees, self.east + degrees, self.north + degrees)

    def split_tiles(self) -> list["Box"]:
        """Return the box's quadrants, or its halves if one side is at least twice the other."""
        columns, rows = self._split_axis(self.west, self.east), self._split_axis(self.south, self.north)
        return [Box(west, south, east, north) for south, north in rows for west, east in columns]

    def _split_axis(self, low: float, high: float) -> list[tuple[float, float]]:
        edges = [low, (low + high) / 2, high] if high - low > self.size / 2 else [low, high]
        return list(pairwise(edges))


def parse_box(edges: BoxLike) -> Box:
    """Parse a bounding box.

    Args:
        edges: West, south, east and north in degrees, as four numbers or a comma-separated string.

    Returns:
        The validated box.

    Raises:
        InputError: `edges` is not four numbers, or they are out of order or out of range.
    """
    try:
        box = Box(*map(float, edges.replace("，", ",").split(",") if isinstance(edges, str) else edges))
    except (TypeError, ValueError):
        raise InputError(
            "The bounding box {edges!r} is not four numbers",
            "Give west,south,east,north in degrees, such as 118.6,31.9,119.0,32.2.",
            edges=edges,
        ) from None
    if not (-180 <= box.west < box.east <= 180 and -90 <= box.south < box.north <= 90):
        raise InputError(
            "The bounding box {box} has its edges out of order or out of range",
            "Give west,south,east,north in degrees, such as 118.6,31.9,119.0,32.2.",
            box=str(box),
        )
    return box
