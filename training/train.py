"""The command that goes from the labelled pairs to the judge's shipped weights."""

import argparse
import logging
from pathlib import Path

import torch

from catalogue.search.model_files import WEIGHTS
from training.calibration import calibrate, december, pooled
from training.export import export
from training.families import read_bfcl, read_pairs
from training.fitting import fit
from training.lessons import Course
from training.network import Comparer, Encoder

log = logging.getLogger("training")

_SEED = 0
_STEPS = 2_400
_THREADS = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bfcl", type=Path, help="questions of the Berkeley Function Calling Leaderboard, to add")
    parser.add_argument("--december", help="a crawl of the development listing, to calibrate on as well")
    parser.add_argument("--steps", type=int, default=_STEPS)
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="the folder for the weights")
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.ERROR)
    log.setLevel(logging.INFO)
    torch.manual_seed(_SEED)
    torch.set_num_threads(_THREADS)

    families = read_pairs()
    questions = read_bfcl(options.bfcl) if options.bfcl else []
    course = Course(
        [family for family in families if not family.is_held_out],
        [question for question in questions if not question.is_held_out],
        _SEED,
    )
    encoder = Encoder()
    comparer = Comparer()
    fit(encoder, comparer, course.lessons(), options.steps)
    export(encoder, comparer, options.out)
    exams = [pooled([family for family in families if family.is_held_out])]
    if options.december:
        exams.append(december(options.december))
    log.info("%s", calibrate(exams, options.out))


if __name__ == "__main__":
    main()
