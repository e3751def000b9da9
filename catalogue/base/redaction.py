"""Taking query strings, which may hold the operator's keys, out of text that others will read."""

import re

# It ends at the end of its word, but before any closing quote and punctuation.
_QUERY = re.compile(r"""\?\S+?(?=["'>]?[;:,.]?(?:\s|$))""")


def without_queries(text: str) -> str:
    return _QUERY.sub("", text)
