"""Mines the claims and reasons of a debate from social posts.

`argmine.sklearn` has an estimator, and `argmine.spark` runs the models on a cluster.
"""

from argmine._core import VERSION, ArgmineError
from argmine._debate import Debate, mine
from argmine._model import Explanation, Model, Word, load

__all__ = ["ArgmineError", "Debate", "Explanation", "Model", "Word", "load", "mine"]
__version__ = VERSION
