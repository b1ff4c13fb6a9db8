from .hidden import HiddenMarkovModel as HiddenMarkovModel
from .maintenance import inspection_and_repair as inspection_and_repair
from .network import BayesianNetwork as BayesianNetwork
from .network import Variable as Variable
from .planning import MarkovDecisionProcess as MarkovDecisionProcess
from .probability import posterior as posterior
from .trial import q_learning as q_learning
from .utility import Decision as Decision
