"""Labels on real sellers' APIs. The APIs are named by URL, and their text is read from a listing."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from catalogue.base.jsontext import as_object, dig
from catalogue.model.address import UrlError, parse_address
from crawler.admission.admit import admit
from crawler.admission.challenge import NotAdmitted
from training.families import Api, Family, Need, Rivalry

LABELS = Path(__file__).with_name("sellers")

# About a tenth of the APIs, in several fields.
_HELD_OUT_SELLERS = {"402.com.tr", "apimesh.xyz", "crushrewards.dev", "nansen.ai", "paysponge.com"}


class Labelled(NamedTuple):
    """A need, with APIs named by method and URL."""

    need: str
    right: list[str]
    arguable: list[str]
    wrong: list[str]


class Market(NamedTuple):
    """A question is a family of one need. No API of a `held_out` seller is in any question for `training`."""

    apis: list[Api]
    training: list[Family]
    held_out: list[Family]


def read_market(listing: Path, more_needs: Path | None) -> Market:
    listed = read_listing(listing)
    unseen = {api for name, api in listed.items() if _is_held_out(name)}
    market = Market(list(dict.fromkeys(listed.values())), [], [])
    for text, *labelled in [*_own_needs(), *(_saved_needs(more_needs) if more_needs else ())]:
        right, arguable, wrong = (tuple(listed[name] for name in names if name in listed) for names in labelled)
        if unseen.issuperset((right or wrong)[:1]):
            market.held_out.append(Family(text, [*right, *wrong], [Need(text, right, arguable)]))
        else:
            right, wrong = (tuple(api for api in apis if api not in unseen) for apis in (right, wrong))
            market.training.append(Family(text, [*right, *wrong], [Need(text, right, arguable)]))
    return market


def read_labelled_apis(listing: Path) -> dict[int, Api]:
    """By line of `apis.txt`, each with its topic and effect. No seller that is held out is among them."""
    listed, apis = read_listing(listing), {}
    for number, (name, labels) in enumerate(_rows("apis.txt"), 1):
        if name in listed and not _is_held_out(name):
            topic, effect = labels.split()
            apis[number] = listed[name]._replace(topic=topic, effect=effect)
    return apis


def read_rivalries(apis: dict[int, Api]) -> list[Rivalry]:
    """Without the arguable pairs."""
    return [
        Rivalry(apis[int(ours)], apis[theirs], is_same_job)
        for ours, right, _, wrong in _rows("rivals.tsv")[1:]
        for column, is_same_job in ((right, True), (wrong, False))
        for theirs in map(int, column.split())
        if int(ours) in apis and theirs in apis
    ]


def _is_held_out(name: str) -> bool:
    return parse_address(name.split()[1]).domain in _HELD_OUT_SELLERS


def _rows(file: str) -> list[list[str]]:
    return [line.split("\t") for line in (LABELS / file).read_text(encoding="utf-8").splitlines()]


def _own_needs() -> Iterator[Labelled]:
    names = [name for name, _ in _rows("apis.txt")]
    for text, *columns in _rows("needs.tsv")[1:]:
        yield Labelled(text, *([names[int(number) - 1] for number in column.split()] for column in columns))


def _saved_needs(path: Path) -> Iterator[Labelled]:
    for row in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()):
        columns = ([api["resource"] for api in row["apis"] if api["label"] == one] for one in Labelled._fields[1:])
        yield Labelled(row["need"], *columns)


def read_listing(path: Path) -> dict[str, Api]:
    """By method and URL. The listing is gzipped JSON Lines of Bazaar items."""
    apis = {}
    for item in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()):
        method = dig(item, "extensions", "bazaar", "info", "input", "method") or "GET"
        resource = {name: item[name] for name in ("description", "serviceName", "tags") if name in item}
        try:
            address = parse_address(item["resource"])
            terms, _ = admit(item | {"resource": resource | {"url": item["resource"]}}, method, None, {}, address)
        except (NotAdmitted, UrlError):
            continue
        outputs = as_object(dig(terms.output_schema, "properties") or terms.output_example)
        inputs = as_object(dig(terms.input_schema, "properties"))
        fields = tuple(inputs), tuple(outputs), tuple(terms.tags)
        apis[f"{method} {item['resource']}"] = Api(method, address.path, terms.name, terms.description, *fields)
    return apis
