"""The labelled data: families of alike APIs, each with needs that some or none of them serve."""

import csv
import gzip
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from catalogue.model.capability import Document
from catalogue.model.payment.terms import Terms
from catalogue.search.documents import document_of
from catalogue.search.judged import judged_text

PAIRS = Path(__file__).with_name("pairs")
LISTINGS = Path(__file__).with_name("listings.tsv")

_NEED_LINE = re.compile(r"(-|[a-z]+(?:, ?[a-z]+)*) > (.+)")
_NEEDS_PER_BFCL_TOOL = 5


class Api(NamedTuple):
    """`topic` and `effect` are labels, where it has them."""

    method: str
    path: str
    name: str = ""
    description: str = ""
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    topic: str = ""
    effect: str = ""

    @property
    def terms(self) -> Terms:
        return Terms(
            accepts=[],
            description=self.description,
            name=self.name,
            tags=list(self.tags),
            input_schema={"properties": dict.fromkeys(self.inputs, True)},
            output_schema={"properties": dict.fromkeys(self.outputs, True)},
        )

    @property
    def judged(self) -> str:
        return judged_text(self.terms, self.method, self.path)

    @property
    def document(self) -> Document:
        return document_of(self.terms, self.method, self.path)


class Need(NamedTuple):
    text: str
    right: tuple[Api, ...]
    arguable: tuple[Api, ...] = ()


class Rivalry(NamedTuple):
    ours: Api
    theirs: Api
    is_same_job: bool


class Family(NamedTuple):
    """The labels are complete within a family: an API that a need does not name does not serve it."""

    name: str
    apis: list[Api]
    needs: list[Need]


def read_pairs(files: Sequence[Path] = ()) -> list[Family]:
    """From all of the files in `pairs`, unless some are named."""
    texts = [path.read_text(encoding="utf-8") for path in sorted(files or PAIRS.glob("*.txt"))]
    return [_family(block) for text in texts for block in re.split(r"(?m)^# *", text)[1:]]


def _family(block: str) -> Family:
    name, *lines = filter(None, map(str.strip, block.splitlines()))
    apis: dict[str, Api] = {}
    needs = []
    for line in lines:
        if match := _NEED_LINE.fullmatch(line):
            needs.append(Need(match[2], tuple(apis[letter] for letter in re.findall("[a-z]+", match[1]))))
            continue
        letter, route, title, description, inputs, outputs, labels = map(str.strip, line.split("|"))
        method, path = route.split(maxsplit=1)
        apis[letter] = Api(method, path, title, description, _names(inputs), _names(outputs), (), *labels.split())
    return Family(name, list(apis.values()), needs)


def _names(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))


def read_invented_listings() -> list[Api]:
    """Single APIs with no needs. Each has an effect, and some have a topic."""
    with LISTINGS.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE, restval=""))
    return [Api(**row | {"inputs": _names(row["inputs"])}) for row in rows]


def read_bfcl(path: Path) -> list[Family]:
    """A family for each question, named after its right tool so that a tool's questions are held out together.

    `live_irrelevance` is left out, since a tool there can fit and only lack an argument.
    """
    by_tool: dict[str, list[Family]] = {}
    for line in gzip.decompress(path.read_bytes()).splitlines():
        row = json.loads(line)
        if row["id"].startswith("live_irrelevance") or not row["tools"]:
            continue
        apis = {tool["name"]: _tool(tool) for tool in row["tools"]}
        need = Need(row["need"], tuple(apis[name] for name in row["right"]))
        name = (row["right"] or list(apis))[0]
        by_tool.setdefault(name, []).append(Family(name, list(apis.values()), [need]))
    return [family for families in by_tool.values() for family in families[:_NEEDS_PER_BFCL_TOOL]]


def _tool(tool: dict) -> Api:
    return Api("POST", "/" + tool["name"], description=tool["description"], inputs=tuple(tool["inputs"]))
