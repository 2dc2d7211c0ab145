"""Figures and offline reports of place results."""

from jinlin.plots.places.figures import plot_link_map, plot_similarities
from jinlin.plots.places.report import write_report

__all__ = ["plot_link_map", "plot_similarities", "write_report"]
