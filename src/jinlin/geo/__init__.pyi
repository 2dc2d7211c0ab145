from .conversion import convert as convert
from .outline import is_shifted as is_shifted
from .sphere import distance as distance
from .sphere import to_cartesian as to_cartesian
from .systems import SYSTEMS as SYSTEMS
from .systems import Crs as Crs
from .tables import convert_table as convert_table
