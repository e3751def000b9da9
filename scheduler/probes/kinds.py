"""Ordering a provider's new routes so that one of each kind comes before the second of any."""

import re
from collections import Counter
from collections.abc import Sequence

# A place in the path with more words than this holds values, such as tickers or cities, and not names of jobs.
_MOST_WORDS = 20
_BETWEEN_WORDS = re.compile(r"[-_/]")
_VALUE = re.compile(r"\d{2}|[A-Z]{2}")


def kinds_in_turn(routes: Sequence[tuple[int, str]]) -> list[int]:
    """From target ids with their URLs. Two routes are of a kind if they differ only in values."""
    paths = [_BETWEEN_WORDS.split(url.partition("?")[0].partition("//")[2]) for _, url in routes]
    uses = Counter((len(path), place, word) for path in paths for place, word in enumerate(path))
    words_at = Counter((depth, place) for depth, place, _ in uses)

    def is_value(depth: int, place: int, word: str) -> bool:
        is_rare = uses[depth, place, word] <= _MOST_WORDS
        return is_rare and words_at[depth, place] > _MOST_WORDS

    seen: Counter[tuple[str, ...]] = Counter()
    turns = []
    for (target_id, _), path in zip(routes, paths, strict=True):
        marks = ("#" if _VALUE.search(word) else "*" for word in path)
        kind = tuple(
            mark if is_value(len(path), *part) else part[1] for mark, part in zip(marks, enumerate(path), strict=True)
        )
        turns.append((seen[kind], target_id))
        seen[kind] += 1
    return [target_id for _, target_id in sorted(turns)]
