from .layers import find_layers as find_layers
from .reader import read_site as read_site
from .selection import Readings as Readings
from .selection import select as select
from .synthetic import synthetic_site as synthetic_site
