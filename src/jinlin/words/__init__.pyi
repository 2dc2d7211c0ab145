from .discovery.pipeline import discover as discover
from .evaluation import evaluate as evaluate
from .exporting import export as export
from .lexicon import Lexicon as Lexicon
from .lexicon import load as load
from .statistics import Statistics as Statistics
from .statistics import stats as stats
