from .lesson import Lesson as Lesson
from .verdicts import Measured as Measured
