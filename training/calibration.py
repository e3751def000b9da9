"""The command that turns the networks' verdicts and the other signs into chances, on needs that were not trained on."""

import argparse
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
from catalogue.search.judge import STAGES, Pairing, Signs, TrainedJudge
from catalogue.search.judged import is_readable
from catalogue.search.model_files import CALIBRATION, WEIGHTS
from catalogue.search.words import content_words
from catalogue.store.db.database import Database
from catalogue.store.read.capabilities import capabilities_since
from training.neighbours import RIGHT, UNKNOWN, WRONG
from training.sellers import Market, read_market

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"

# The share of a need's weight that goes to its best match, which is the one that is paid for.
_BEST_SHARE = 0.6
_READ_TWICE = 3


class Exam(NamedTuple):
    """A catalogue, and for each need a label for every document. One that is UNKNOWN is read, and not counted."""

    documents: list[Document]
    labels: dict[str, list[int]]


class Example(NamedTuple):
    signs: Signs
    is_right: bool
    weight: float


def development(db: str, needs: str) -> Exam:
    """A development set, on a crawl of its market."""
    with Database(db).read() as connection:
        listed = [capability for _, capability in capabilities_since(connection, 0) if capability]
    labels = {
        case.need: [
            RIGHT if case.is_right(one.url) else UNKNOWN if case.is_arguable(one.url) else WRONG for one in listed
        ]
        for case in read_cases(BENCHMARKS / needs)
        if case.kind != "gated"
    }
    return Exam([capability.document for capability in listed], labels)


def unseen_sellers(market: Market) -> Exam:
    labels = {}
    for question in market.held_out:
        (need,) = question.needs
        known = dict.fromkeys(question.apis, WRONG) | dict.fromkeys(need.right, RIGHT)
        labels[need.text] = [known.get(api, UNKNOWN) for api in market.apis]
    return Exam([api.document for api in market.apis], labels)


def examples(exam: Exam, folder: Path) -> Iterator[Example]:
    """Each need's shortlist, as a plan would have it judged."""
    embedder = Embedder(weights=folder)
    judge = TrainedJudge(embedder, folder)
    embeddings = embedder.embed_all(list({document.judged: None for document in exam.documents}))
    index = Index()
    index.set_embeddings(embeddings)
    index.extend(exam.documents)
    for need in filter(is_readable, exam.labels):
        scores = index.scores(embedder.need_vector(need), content_words(need), np.ones(len(exam.documents), bool))
        rows = np.argsort(-scores.total, kind="stable")[:SHORTLIST]
        documents = [exam.documents[row] for row in rows]
        pairings = [
            Pairing(document, meaning, meaning - scores.background, embeddings[document.judged])
            for document, meaning in zip(documents, scores.meaning[rows].tolist(), strict=True)
        ]
        found = judge.signs(need, pairings)
        ranked = sorted(zip(found, rows, strict=True), reverse=True)
        for place, (signs, row) in enumerate(ranked):
            if (label := exam.labels[need][row]) == UNKNOWN:
                continue
            if place < _READ_TWICE:
                (cross_odds,) = judge.cross_encoder.log_odds(need, [exam.documents[row].judged])
                signs = signs._replace(cross_odds=cross_odds)
            yield Example(signs, label == RIGHT, (1 - _BEST_SHARE) / (SHORTLIST - 1) if place else _BEST_SHARE)


def fitted(results: list[list[Example]]) -> dict:
    """Each exam weighs as the square root of its size, so that a small one of other sellers still counts."""
    signs, labels, _ = zip(*(example for result in results for example in result), strict=True)
    weights = np.array([one.weight / len(result) ** 0.5 for result in results for one in result])
    regression = LogisticRegression(C=10, max_iter=1_000).fit(signs, labels, sample_weight=weights / weights.mean())
    rounded = Signs(*regression.coef_[0].round(4).tolist())
    return {"weights": rounded._asdict(), "bias": round(float(regression.intercept_[0]), 4)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sellers", type=Path, required=True, help="a saved listing that has the real APIs' text")
    parser.add_argument("--sellers-needs", type=Path, help="more labelled needs for those APIs")
    parser.add_argument("--wide", required=True, help="a crawl of the wide market")
    parser.add_argument("--december", required=True, help="a crawl of December's sellers")
    parser.add_argument("--weights", type=Path, default=WEIGHTS, help="the folder of the weights")
    options = parser.parse_args()
    exams = [
        development(options.wide, "needs-wide-development.tsv"),
        development(options.december, "needs-december.tsv"),
        unseen_sellers(read_market(options.sellers, options.sellers_needs)),
    ]
    results = [list(examples(exam, options.weights)) for exam in exams]
    quick = [[one._replace(signs=one.signs._replace(cross_odds=0)) for one in result] for result in results]
    careful = [[one for one in result if one.signs.cross_odds] for result in results]
    calibration = dict(zip(STAGES, map(fitted, (quick, careful)), strict=True))
    (options.weights / CALIBRATION).write_text(json.dumps(calibration, indent=2) + "\n")
    print(calibration)


if __name__ == "__main__":
    main()
