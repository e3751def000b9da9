"""The reader of seed files, which turns a file or a folder of them into `Seeds`."""

import logging
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from catalogue.base import limits
from catalogue.base.errors import InputError
from catalogue.base.userfiles import read_document, read_text
from catalogue.base.wire import Fault, faults
from catalogue.model.address import Address
from catalogue.model.call.request import parameter_text
from catalogue.model.target.rules import BY_COMMAND, InternalSources, Rule, label_rule
from catalogue.model.target.targets import Hints, Nomination, Sample, SourceSchemas
from crawler.sanitise import clean_text
from crawler.seeds.label_sheets import read_labels
from crawler.seeds.tables import LabelTable, ResourceTable, SeedFile, address_of, method_of
from crawler.sources.listing_items import METHODS

log = logging.getLogger(__name__)

_SUFFIXES = (".txt", ".toml")
_MISTAKES_SHOWN = 20


@dataclass
class Seeds:
    """All that the seed files name: sources, resources and rules.

    `resources` are grouped by the file that names them.
    """

    files: list[str] = field(default_factory=list)
    listings: list[Address | Path] = field(default_factory=list)
    origins: list[Address] = field(default_factory=list)
    resources: dict[str, list[Nomination]] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)
    label_files: list[Path] = field(default_factory=list)

    def supersede(self, seed_file: str) -> bool:
        """Whether what a file said on an earlier crawl is replaced by these seeds."""
        return seed_file in self.files or not Path(seed_file).exists()

    def replace(self, rule: Rule) -> bool:
        """Whether an earlier rule gives way to these seeds. In doubt it stays, since it may be what keeps others out.

        There is one allow list, so that an old copy cannot widen it. A file whose folder has gone too was not deleted
        but moved, and its rules wait for a file of the same name. Leave to reach a private address does not wait.
        """
        file = Path(rule.seed_file)
        if rule.seed_file == BY_COMMAND:
            return False
        if rule.kind == "allow" and self._has_allow_list:
            return True
        if file.parent.exists() or rule.kind == "internal":
            return self.supersede(rule.seed_file)
        return any(Path(given).name == file.name for given in self.files)

    @cached_property
    def internal(self) -> InternalSources:
        return InternalSources(self.rules)

    @cached_property
    def _has_allow_list(self) -> bool:
        return any(rule.kind == "allow" for rule in self.rules)


def load_seeds(place: Path) -> Seeds:
    """Raises InputError with every mistake found: a crawl that dropped a mistyped block or label would do harm."""
    if not place.exists():
        raise InputError(f"{place}: no such seed file or folder")
    paths = [place]
    if place.is_dir():
        paths = [path for path in sorted(place.iterdir()) if path.suffix.lower() in _SUFFIXES and path.name[0] != "."]
    loader = _Loader()
    for path in paths:
        loader.read(path)
    if loader.mistakes:
        lines = loader.mistakes[:_MISTAKES_SHOWN]
        if len(loader.mistakes) > _MISTAKES_SHOWN:
            lines.append(f"and {len(loader.mistakes) - _MISTAKES_SHOWN} more")
        raise InputError("\n".join(lines))
    seeds = loader.finish()
    if not (seeds.listings or seeds.origins or seeds.resources or seeds.rules):
        raise InputError(f"{place}: names nothing to crawl; put one URL on each line of a .txt file")
    return seeds


class _Loader:
    """A reader of seed files that gathers their entries and every mistake in them."""

    def __init__(self) -> None:
        self.seeds = Seeds()
        self.mistakes: list[str] = []
        # By URL and MCP tool, then by method: the seed file, and what it nominates.
        self._resources: dict[tuple[str, str], dict[str | None, tuple[str, Nomination]]] = {}
        self._ids: dict[str, Nomination] = {}
        # By subject, method and label: the value, and where it was given.
        self._labels: dict[tuple[str, str | None, str], tuple[object, str]] = {}

    def read(self, path: Path) -> None:
        self.seeds.files.append(str(path.resolve()))
        try:
            if path.suffix.lower() == ".toml":
                self._read_toml(path)
            else:
                self._read_lines(path)
        except InputError as error:
            self.mistakes.append(str(error))

    def finish(self) -> Seeds:
        seeds = self.seeds
        seeds.listings, seeds.origins = list(dict.fromkeys(seeds.listings)), list(dict.fromkeys(seeds.origins))
        for by_method in self._resources.values():
            # A bare mention with no method adds nothing to one that names a method.
            plain = by_method.get(None)
            if plain and len(by_method) > 1 and not (plain[1].labels or plain[1].hints):
                del by_method[None]
            for seed_file, nomination in by_method.values():
                seeds.resources.setdefault(seed_file, []).append(nomination)
        return seeds

    def _read_lines(self, path: Path) -> None:
        entries = []
        for number, line in enumerate(read_text(path, limits.SEED_FILE_BYTES).split("\n"), 1):
            before_comment = re.split(r"(?:^|\s)#", line)[0]
            if words := before_comment.split():
                entries.append((number, words))
        if len(entries) > 1 and _is_title(entries[0][1]):
            number, _ = entries.pop(0)
            log.warning("%s, line %d: has no URL, so it is taken for a title", path, number)
        for number, words in entries:
            try:
                self._add_line(words)
            except ValueError as error:
                self.mistakes.append(f"{path}, line {number}: {error}")

    def _add_line(self, words: list[str]) -> None:
        *before, url = words
        if len(before) > 1 or (before and "://" in before[0]):
            raise ValueError("write one URL on a line, after an optional method; start a comment with #")
        if "://" not in url:
            advice = f"write it as https://{url}" if "." in url and url.isprintable() else "start a comment with #"
            raise ValueError(f"{url[:80]!r} is not a URL; {advice}")
        address = address_of(url)
        method = method_of(before[0]) if before else None
        if address.path.lower().rstrip("/").endswith("/discovery/resources") and method in (None, "GET"):
            self.seeds.listings.append(address)
        elif address.path == "/" and not address.query and method is None:
            self.seeds.origins.append(address)
        else:
            self._add_resource(Nomination(address, method))

    def _read_toml(self, path: Path) -> None:
        try:
            tables = SeedFile.model_validate(read_document(path, limits.SEED_FILE_BYTES))
        except ValidationError as error:
            self.mistakes += [f"{path}, {_located(fault)}" for fault in faults(error, SeedFile)]
            return
        seeds, seed_file = self.seeds, self.seeds.files[-1]
        for number, listing in enumerate(tables.listing, 1):
            saved = _beside(path, listing.file or "")
            if listing.url is None and not saved.is_file():
                self.mistakes.append(f"{path}, [[listing]] {number}, file: there is no file {saved}")
            seeds.listings.append(listing.url or saved)
            if listing.url and listing.internal:
                seeds.rules.append(Rule("internal", listing.url.url, "", seed_file))
        for origin in tables.origin:
            seeds.origins.append(origin.url)
            if origin.internal:
                seeds.rules.append(Rule("internal", origin.url.url, "", seed_file))
            if origin.category:
                seeds.rules.append(Rule("category", origin.url.origin, origin.category, seed_file))
        seeds.rules += [Rule("block", block.subject, clean_text(block.reason), seed_file) for block in tables.block]
        seeds.rules += [Rule("allow", allow.subject, clean_text(allow.reason), seed_file) for allow in tables.allow]
        for number, label in enumerate(tables.label, 1):
            if label.file is None:
                self._add_label(label, f"{path}, [[label]] {number}")
            else:
                self._read_label_file(_beside(path, label.file))
        for number, resource in enumerate(tables.resource, 1):
            try:
                self._add_resource(_nomination(resource))
            except ValueError as error:
                self.mistakes.append(f"{path}, [[resource]] {number}: {error}")

    def _read_label_file(self, path: Path) -> None:
        self.seeds.label_files.append(path)
        for line, found in read_labels(path):
            if isinstance(found, str):
                self.mistakes.append(f"{path}, line {line}: {found}")
            else:
                self._add_label(found, f"{path}, line {line}")

    def _add_label(self, table: LabelTable, where: str) -> None:
        for name, value in table.labels.items():
            earlier, there = self._labels.setdefault((table.subject, table.method, name), (value, where))
            if earlier != value:
                self.mistakes.append(f"{where}: {table.subject} already has another {name}, from {there}")
        self.seeds.rules.append(label_rule(table.subject, table.method, table.labels, self.seeds.files[-1]))

    def _add_resource(self, nomination: Nomination) -> None:
        if (name := nomination.labels.get("id")) and self._ids.setdefault(name.lower(), nomination) != nomination:
            raise ValueError(f"the id {name} is already used; give each resource its own")
        by_method = self._resources.setdefault((nomination.address.url, nomination.mcp_tool), {})
        _, earlier = by_method.get(nomination.method, ("", None))
        if earlier and (earlier.labels or earlier.hints):
            if (nomination.labels or nomination.hints) and nomination != earlier:
                raise ValueError("this method and URL already have other labels or samples; merge the two")
            return
        by_method[nomination.method] = self.seeds.files[-1], nomination


def _beside(seed_file: Path, name: str) -> Path:
    return (seed_file.parent / Path(name.strip()).expanduser()).resolve()


def _is_title(words: list[str]) -> bool:
    return words[0].upper() not in METHODS and not any(re.search(r"\w[.:]\w|/", word) for word in words)


def _located(fault: Fault) -> str:
    if place := re.match(r"(\w+)\[(\d+)\]\.?(.*)", fault.field):
        table, index, key = place.groups()
        where = f"[[{table}]] {int(index) + 1}"
        if key:
            where += f", {key}"
        return f"{where}: {fault.message}"
    if fault.field in SeedFile.model_fields:
        return f"{fault.field}: write each as a table headed [[{fault.field}]], with two brackets"
    return str(fault)


def _nomination(resource: ResourceTable) -> Nomination:
    sample = Sample()
    if resource.path:
        sample["path"] = {name: parameter_text(value) for name, value in resource.path.items()}
    if resource.query:
        sample["query"] = {name: parameter_text(value) for name, value in resource.query.items()}
    if resource.headers:
        sample["headers"] = resource.headers
    if resource.body is not None:
        sample["body"] = resource.body
    method = resource.method or ("POST" if "body" in sample or resource.mcp_tool else None)
    hints = Hints(sample=sample) if sample else Hints()
    if resource.input_schema:
        hints["schemas"] = SourceSchemas(source="seed", parts={"input": resource.input_schema})
    return Nomination(resource.url, method, resource.mcp_tool or "", hints=hints, labels=resource.labels)
