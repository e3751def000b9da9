"""The reader of a CSV of labels, as a spreadsheet saves it."""

import csv
import difflib
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from pydantic import ValidationError

from catalogue.base import limits
from catalogue.base.errors import InputError
from catalogue.base.jsontext import Json
from catalogue.base.userfiles import read_text
from catalogue.base.wire import faults
from crawler.seeds.tables import RULE_LABELS, LabelTable

_DELIMITERS = ",;\t|"
_ROWS_BEFORE_THE_HEADER = 50
# Added as a last line. Only a quote that is never closed can take it into a cell.
_END = "\uffff"
_SUBJECTS = ("url", "host")
_COLUMNS = {name.replace("_", ""): name for name in (*_SUBJECTS, "method", "tool_id", *RULE_LABELS)}
_LIKENESS_OF_A_MISSPELLING = 0.8
_TRUTH = {"true": True, "yes": True, "y": True, "1": True, "false": False, "no": False, "n": False, "0": False}

SheetRows = Iterator[tuple[int, list[str]]]


def read_labels(path: Path) -> Iterator[tuple[int, LabelTable | str]]:
    """For each line that gives a label: its number, and the labels or what is wrong with them."""
    header, rows = _header_and_rows(path)
    columns = _columns(path, header)
    for line, cells in rows:
        stated = {name: cells[place] for place, name in columns.items() if place < len(cells) and cells[place]}
        if any(cells[len(header) :]):
            yield line, "has more cells than the header; put quotes around a cell that holds the separator"
        elif cells != header and not stated.keys().isdisjoint(RULE_LABELS):
            yield line, _table(stated)


def _header_and_rows(path: Path) -> tuple[list[str], SheetRows]:
    """The header is the first row with a column for the subject. Whatever is above it is a title."""
    text = read_text(path, limits.SEED_FILE_BYTES)
    for delimiter in _DELIMITERS:
        rows = _rows(path, text, delimiter)
        for _, cells in islice(rows, _ROWS_BEFORE_THE_HEADER):
            if len(list(filter(None, cells))) > 1 and any(_folded(cell) in _SUBJECTS for cell in cells):
                return cells, rows
    raise InputError(f"{path}: has no header row; it needs a column named url or host, and one for each label")


def _rows(path: Path, text: str, delimiter: str) -> SheetRows:
    reader = csv.reader(io.StringIO(f"{text}\n{_END}"), delimiter=delimiter, skipinitialspace=delimiter != "\t")
    line = 1
    try:
        for cells in reader:
            if cells and cells[-1].endswith(f"\n{_END}"):
                raise csv.Error("a quote is never closed")
            if cells != [_END] and any(cell.strip() for cell in cells):
                yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: is not valid CSV: {error}") from None


def _columns(path: Path, header: list[str]) -> dict[int, str]:
    """Our columns, by place. Any other is the operator's own, unless it looks like a misspelling of ours."""
    columns: dict[int, str] = {}
    for place, cell in enumerate(header):
        if name := _COLUMNS.get(_folded(cell)):
            if name in columns.values():
                raise InputError(f"{path}: has two columns named {name}; keep one")
            columns[place] = name
    absent = [folded for folded, name in _COLUMNS.items() if name not in columns.values()]
    for place, cell in enumerate(header):
        meant = difflib.get_close_matches(_folded(cell)[:100], absent, n=1, cutoff=_LIKENESS_OF_A_MISSPELLING)
        if meant and place not in columns:
            raise InputError(f"{path}: the column {cell[:100]!r} is unknown; did you mean {_COLUMNS[meant[0]]}?")
    if set(columns.values()).isdisjoint(RULE_LABELS):
        raise InputError(f"{path}: has no column for a label; name one of {', '.join(RULE_LABELS)}")
    return columns


def _folded(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def _table(cells: dict[str, str]) -> LabelTable | str:
    stated: Json = dict(cells)
    if "url" in cells:
        stated.pop("host", None)
        stated["url"] = cells["url"] if "://" in cells["url"] else f"https://{cells['url']}"
    if "first_party" in cells:
        stated["first_party"] = _TRUTH.get(cells["first_party"].lower())
        if stated["first_party"] is None:
            return f"first_party: must be true or false, not {cells['first_party'][:40]!r}"
    if "evidence" in cells:
        stated["evidence"] = re.findall(r"[^\s,;|]+", cells["evidence"])
    try:
        return LabelTable.model_validate(stated)
    except ValidationError as error:
        return "; ".join(map(str, faults(error, LabelTable)))
