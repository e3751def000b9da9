"""The command that makes the weights for topics, side effects and rivals. Run it again after training the encoder."""

import argparse
from pathlib import Path

from catalogue.search.embedding import Embedder
from catalogue.search.model_files import WEIGHTS
from catalogue.search.rival_judge import RivalJudge
from training.effects import fit_effects
from training.families import read_invented_listings, read_pairs
from training.rivals import fit_rivals
from training.sellers import read_labelled_apis, read_rivalries
from training.topics import fit_topics


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sellers", type=Path, required=True, help="a saved listing that has the real APIs' text")
    parser.add_argument("--weights", type=Path, default=WEIGHTS, help="the folder of the weights")
    options = parser.parse_args()

    real = read_labelled_apis(options.sellers)
    invented = [api for family in read_pairs() for api in family.apis] + read_invented_listings()
    apis = list(dict.fromkeys([*real.values(), *invented]))
    fit_effects(apis, options.weights)

    with_topics = [api for api in apis if api.topic]
    embedder = Embedder(weights=options.weights)
    by_text = embedder.embed_all([api.judged for api in with_topics])
    embedded = {api: by_text[api.judged] for api in with_topics}
    fit_topics(embedded, options.weights)
    fit_rivals(read_rivalries(real), embedded, RivalJudge(embedder, options.weights), options.weights)


if __name__ == "__main__":
    main()
