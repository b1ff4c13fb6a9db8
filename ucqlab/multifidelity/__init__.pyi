from .control import control_variates as control_variates
from .driver import Study as Study
from .fitting import MultifidelityFit as MultifidelityFit
from .prior import SLIDES as SLIDES
from .prior import Prior as Prior
from .results import MultifidelityEstimate as MultifidelityEstimate
from .sampling import sample_cheap as sample_cheap
