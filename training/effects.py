"""Fitting the weights on words that say whether a call acts."""

import json
import math
from collections.abc import Iterable
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from catalogue.search.effects import BIAS, signs_in
from catalogue.search.model_files import EFFECTS
from training.families import Api

# The chance from which a text is taken to act. It was chosen by cross-validation.
_LEAST_CHANCE = 0.62
# A sign of these kinds is given this size, so that the regression may weigh it more freely.
_EMPHASIS = {"first": 3, "end": 2, "head": 1.5}
# Weights are kept as hundredths, and smaller ones than this are dropped.
_LEAST_WEIGHT = 4


def fit_effects(apis: Iterable[Api], folder: Path) -> None:
    """The method is not read, so APIs of any method teach it."""
    known = [api for api in apis if api.effect != "unclear"]
    signs = DictVectorizer()
    table = signs.fit_transform({sign: _size(sign) for sign in signs_in(api.path, api.description)} for api in known)
    regression = LogisticRegression(C=0.5, max_iter=500, fit_intercept=False)
    regression.fit(table, [api.effect == "write" for api in known])
    fitted = zip(signs.feature_names_, regression.coef_[0].tolist(), strict=True)
    weights = {sign: weight * _size(sign) for sign, weight in fitted}
    weights[BIAS] -= math.log(_LEAST_CHANCE / (1 - _LEAST_CHANCE))
    kept = {sign: round(100 * weight) for sign, weight in weights.items() if abs(100 * weight) >= _LEAST_WEIGHT}
    (folder / EFFECTS).write_text(json.dumps(kept, separators=(",", ":")) + "\n")


def _size(sign: str) -> float:
    return _EMPHASIS.get(sign.rpartition(":")[0], 1)
