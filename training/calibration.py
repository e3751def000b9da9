"""Turning the exported network's log odds into chances, on families that it has not seen."""

import json
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from catalogue.search.judge import CALIBRATION, Calibration, Reader
from catalogue.search.judged import is_readable, judged_text
from training.families import Family
from training.first_stage import RIGHT, UNKNOWN, FirstStage

_JUDGED = 8


def calibrate(families: list[Family], folder: Path) -> Calibration:
    """The families are pooled into one catalogue, and each need meets its best matches there, as in real use."""
    reader = Reader(weights=folder)
    stage = FirstStage([api for family in families for api in family.apis])
    needs = [(need, family) for family in families for need in family.needs if is_readable(need.text)]
    features = []
    labels = []
    for need, family in needs:
        scores = stage.scores(need.text)
        rows = np.argsort(-scores.total, kind="stable")[:_JUDGED]
        apis = [stage.apis[row] for row in rows]
        for row, api, label in zip(rows, apis, stage.labels(need, family, apis), strict=True):
            if label == UNKNOWN:
                continue
            odds = reader.log_odds(need.text, judged_text(api.terms, api.method, api.path))
            features.append((odds, scores.meaning[row]))
            labels.append(label == RIGHT)
    regression = LogisticRegression(C=100).fit(features, labels)
    calibration = Calibration(*(round(float(value), 4) for value in (*regression.coef_[0], *regression.intercept_)))
    (folder / CALIBRATION).write_text(json.dumps(calibration._asdict()) + "\n")
    return calibration
