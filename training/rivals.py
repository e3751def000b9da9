"""Fitting the regression that turns two listings' likeness into the chance that they do the same job."""

import json
from collections.abc import Mapping
from pathlib import Path

from sklearn.linear_model import LogisticRegression

from catalogue.search.embedding import Embedding
from catalogue.search.model_files import RIVALS
from catalogue.search.rival_judge import Embedded, Likeness, RivalJudge
from training.families import Api, Rivalry


def fit_rivals(pairs: list[Rivalry], embedded: Mapping[Api, Embedding], judge: RivalJudge, folder: Path) -> None:
    likenesses = []
    for pair in pairs:
        ours, theirs = (Embedded(api.judged, embedded[api]) for api in (pair.ours, pair.theirs))
        likenesses += judge.likenesses(ours, [theirs])
    regression = LogisticRegression(C=10, max_iter=1_000).fit(likenesses, [pair.is_same_job for pair in pairs])
    weights = Likeness(*regression.coef_[0].round(4).tolist())
    fitted = {"weights": weights._asdict(), "bias": round(float(regression.intercept_[0]), 4)}
    (folder / RIVALS).write_text(json.dumps(fitted, indent=2) + "\n")
