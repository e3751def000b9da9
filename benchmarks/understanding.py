"""Topics, side effects and rivals on the wide market, against labels that nothing was trained or tuned on."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.common import crawl_listing, read_needs, report
from benchmarks.ranking import share
from catalogue.intent.intent import StandingProfile
from catalogue.query.catalogue import Catalogue
from catalogue.query.storefront import Storefront
from catalogue.search.effects import says_it_acts
from catalogue.snapshot.follower import embed_new_texts
from catalogue.store.db.database import Database

HERE = Path(__file__).parent


def name_of(api):
    """The method and the replayed address, without its port."""
    _, _, authority, rest = api.url.split("/", 3)
    return f"{api.method} {authority.partition(':')[0]}/{rest}"


def measure_topics(listed, topic_of):
    rows = [row | {"found": topic_of(listed[row["api"]])} for row in read_needs(HERE / "topics-wide.tsv")]
    for sellers in ("held-out", "march"):
        own = [row for row in rows if row["sellers"] == sellers]
        given = [row for row in own if row["found"]]
        report(
            sellers=sellers,
            topic_null=share(not row["found"] for row in own),
            topic_right=share(row["found"] == row["topic"] for row in given),
            topic_right_or_second=share(row["found"] in (row["topic"], row["also"]) for row in given),
        )


def measure_effects(listed):
    real = [(row["effect"], listed[row["api"]]) for row in read_needs(HERE / "topics-wide.tsv")]
    invented = read_needs(HERE / "effects.tsv")
    sets = {
        "real": [(effect, api.side_effects == "write") for effect, api in real if api.method == "GET"],
        "invented": [(row["effect"], says_it_acts(row["path"], row["description"] or "")) for row in invented],
    }
    for name, results in sets.items():
        report(
            gets=name,
            acting_found=share(is_write for effect, is_write in results if effect == "write"),
            reading_taken_to_act=share(is_write for effect, is_write in results if effect == "read"),
        )


def measure_rivals(listed, storefront):
    """A listed rival with no label counts as wrong, and is printed so that it can be given one."""
    labels = {}
    for row in read_needs(HERE / "rivals-wide.tsv"):
        labels.setdefault(row["api"], {})[row["other"]] = row["label"]
    sure, shown = {}, {}
    for name, known in labels.items():
        found = storefront.rivals(listed[name].tool_id)
        sure[name] = [known.get(name_of(rival)) for rival in found.rivals]
        shown[name] = sure[name] + [known.get(name_of(rival)) for rival in found.possible]
        for rival in found.rivals + found.possible:
            if name_of(rival) not in known:
                print(f"unlabelled\t{name}\t{name_of(rival)}")
    with_a_rival = [name for name, known in labels.items() if "right" in known.values()]
    every = [label for found in sure.values() for label in found]
    report(
        one_is_listed=share("right" in sure[name] for name in with_a_rival),
        one_is_listed_or_possible=share("right" in shown[name] for name in with_a_rival),
        listed_right=share(label == "right" for label in every),
        listed_arguable=share(label == "arguable" for label in every),
        listed_right_of_the_clear=share(label == "right" for label in every if label != "arguable"),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--listing", help="the URL of the wide market on loopback")
    source.add_argument("--db", help="that listing, already crawled")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        database = Database(options.db) if options.db else crawl_listing(options.listing, Path(folder, "a.db"))
        catalogue = Catalogue(database)
        embed_new_texts(database, catalogue.embedder, lambda: False, lambda done, count: None)
        snapshot = catalogue.current().snapshot
        listed = {name_of(capability): capability for capability in snapshot.capabilities()}
        measure_topics(listed, snapshot.topic_of)
        measure_effects(listed)
        measure_rivals(listed, Storefront(catalogue, StandingProfile()))


if __name__ == "__main__":
    main()
