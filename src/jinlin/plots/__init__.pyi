from .page import render_figure as render_figure
from .page import write_figures as write_figures
