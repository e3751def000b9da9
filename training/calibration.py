"""Turning the exported network's log odds into chances, on families that it has not seen."""

import json
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from catalogue.search.judge import CALIBRATION, Calibration, Reader
from catalogue.search.judged import is_readable, judged_text
from training.families import Family
from training.first_stage import FirstStage

_JUDGED = 8


def calibrate(families: list[Family], folder: Path) -> Calibration:
    """The families are pooled into one catalogue, and each need meets its best matches there, as in real use."""
    reader = Reader(weights=folder)
    stage = FirstStage([api for family in families for api in family.apis])
    needs = [need for family in families for need in family.needs if is_readable(need.text)]
    features = []
    labels = []
    for need in needs:
        scores = stage.scores(need.text)
        for row in np.argsort(-scores.total, kind="stable")[:_JUDGED]:
            api = stage.apis[row]
            odds = reader.log_odds(need.text, judged_text(api.terms, api.method, api.path))
            features.append((odds, scores.meaning[row]))
            labels.append(api in need.right)
    regression = LogisticRegression(C=100).fit(features, labels)
    calibration = Calibration(*(round(float(value), 4) for value in (*regression.coef_[0], *regression.intercept_)))
    (folder / CALIBRATION).write_text(json.dumps(calibration._asdict()) + "\n")
    return calibration
