"""Turning the exported network's log odds into chances, on needs and APIs that it was not trained on."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.ranking import read_cases
from catalogue.model.capability import Document
from catalogue.resolve.judging import SHORTLIST
from catalogue.search.embedding import Embedder
from catalogue.search.index import Index
from catalogue.search.judge import Calibration, TrainedJudge
from catalogue.search.judged import is_readable
from catalogue.search.model_files import CALIBRATION
from catalogue.search.words import content_words
from catalogue.store.db.database import Database
from catalogue.store.read.capabilities import capabilities_since
from training.families import Family
from training.neighbours import RIGHT, UNKNOWN, WRONG, Neighbours

DECEMBER_NEEDS = Path(__file__).parents[1] / "benchmarks/needs-december.tsv"


class Exam(NamedTuple):
    """A catalogue, and for each need a label for every document. One that is UNKNOWN is left out for that need."""

    documents: list[Document]
    labels: dict[str, list[int]]


def pooled(families: list[Family]) -> Exam:
    neighbours = Neighbours([api for family in families for api in family.apis])
    labels = {need.text: neighbours.labels(need, one, neighbours.apis) for one in families for need in one.needs}
    return Exam([api.document for api in neighbours.apis], labels)


def december(db: str) -> Exam:
    """The development set, on a crawl of its listing. What is above a need's limit is gated out."""
    with Database(db).read() as connection:
        listed = [capability for _, capability in capabilities_since(connection, 0) if capability]
    labels = {}
    for case in read_cases(DECEMBER_NEEDS):
        limit = int(case.constraints.get("maxCost", 2**256))
        labels[case.need] = [
            (RIGHT if case.is_right(one.url) else WRONG) if min(o.amount for o in one.options) <= limit else UNKNOWN
            for one in listed
        ]
    return Exam([capability.document for capability in listed], labels)


def calibrate(exams: list[Exam], folder: Path) -> Calibration:
    """Each exam weighs the same, however many needs it has."""
    embedder = Embedder(weights=folder)
    judge = TrainedJudge(embedder.sentences, folder)
    results = [list(_best_matches(exam, embedder, judge)) for exam in exams]
    features, labels = zip(*(match for result in results for match in result), strict=True)
    weights = [1 / len(result) for result in results for _ in result]
    regression = LogisticRegression(C=1e5).fit(features, labels, sample_weight=np.array(weights) / np.mean(weights))
    calibration = Calibration(*(round(float(value), 4) for value in (*regression.coef_[0], *regression.intercept_)))
    (folder / CALIBRATION).write_text(json.dumps(calibration._asdict()) + "\n")
    return calibration


def _best_matches(exam: Exam, embedder: Embedder, judge: TrainedJudge) -> Iterator[tuple[tuple[float, float], bool]]:
    """The log odds and cosine of each need's best match, which is the one that is paid for, and whether it is right."""
    texts = list({document.text: None for document in exam.documents})
    index = Index()
    index.set_vectors(dict(zip(texts, embedder.vectors(texts), strict=True)))
    index.extend(exam.documents)
    for need, labels in exam.labels.items():
        if not is_readable(need):
            continue
        known = np.array(labels) != UNKNOWN
        scores = index.scores(embedder.need_vector(need), content_words(need), known)
        shortlist = [row for row in np.argsort(-scores.total, kind="stable") if known[row]][:SHORTLIST]
        odds = {row: judge.log_odds(need, exam.documents[row].judged) for row in shortlist}
        if odds:
            best = max(odds, key=odds.get)
            yield (odds[best], scores.meaning[best]), labels[best] == RIGHT
