"""The command that goes from the labelled pairs to the judge's shipped weights."""

import argparse
import logging
from pathlib import Path

import torch

from catalogue.search.model_files import WEIGHTS
from training.drills import Drills
from training.export import export, export_cross_encoder, restore, restore_cross_encoder
from training.families import read_bfcl, read_pairs
from training.fitting import fit, fit_cross_encoder
from training.lessons import Course
from training.network import SENTENCE_BASE, Comparer, CrossEncoder, Encoder, weights_of
from training.sellers import read_market

log = logging.getLogger("training")

_SEED = 0
_STEPS = {"encoder": 4_400, "cross-encoder": 7_000}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=_STEPS, help="each takes one core, so run the two side by side")
    parser.add_argument("--sellers", type=Path, required=True, help="a saved listing that has the real APIs' text")
    parser.add_argument("--sellers-needs", type=Path, help="more labelled needs for those APIs, to add")
    parser.add_argument("--bfcl", type=Path, help="questions of the Berkeley Function Calling Leaderboard, to add")
    parser.add_argument("--pairs", type=Path, nargs="+", default=(), help="only these files of invented families")
    parser.add_argument("--go-on-from", type=Path, help="a folder of weights to start from, at half the rate")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="the folder for the weights")
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.ERROR)
    log.setLevel(logging.INFO)
    torch.manual_seed(_SEED)
    torch.set_num_threads(1)

    questions = read_bfcl(options.bfcl) if options.bfcl else []
    data = read_pairs(options.pairs), questions, read_market(options.sellers, options.sellers_needs).training
    steps = options.steps or _STEPS[options.network]
    pace = 0.5 if options.go_on_from else 1
    options.out.mkdir(exist_ok=True)
    if options.network == "encoder":
        encoder, comparer = Encoder(weights_of(*SENTENCE_BASE)), Comparer()
        if options.go_on_from:
            restore(encoder, comparer, options.go_on_from)
        fit(encoder, comparer, Course(*data, _SEED).lessons(), steps, pace)
        export(encoder, comparer, options.out)
    else:
        network = CrossEncoder()
        if options.go_on_from:
            restore_cross_encoder(network, options.go_on_from)
        fit_cross_encoder(network, Drills(*data, _SEED).batches(), steps, pace)
        export_cross_encoder(network, options.out)


if __name__ == "__main__":
    main()
