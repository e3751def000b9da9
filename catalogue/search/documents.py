"""What is indexed for a capability. It is stored, so a change here needs a migration, which rebuilds it."""

import re
from itertools import islice

from catalogue.base.jsontext import Json, as_object
from catalogue.model.capability import Document
from catalogue.model.payment.terms import Terms
from catalogue.search.effects import says_it_acts
from catalogue.search.honesty import credit_of, honest_description
from catalogue.search.judged import judged_text
from catalogue.search.words import all_words, content_words, distinct, name_words, route_words, title_words

_FIELDS = 30
# A description with fewer words than this is helped out by some of the schemas' fields.
_FEW_WORDS = 4
_HELPING_FIELDS = 12
_NUMBER = re.compile(r"(?<![\w.])\d[\d.,]*(?![\w-])")


def document_of(terms: Terms, method: str, path: str, mcp_tool: str = "") -> Document:
    """Numbers and identifiers are left out of the text, so that routes which differ only by them count as copies."""
    route = mcp_tool or path
    description = honest_description(terms.description)
    title = title_words(terms.name, route)
    fields = distinct(_field_words(terms.input_schema) + _field_words(terms.output_schema))[:_FIELDS]
    said = content_words(description)
    extras = [tag for tag in terms.tags if tag.lower() not in description.lower()]
    if len(said) < _FEW_WORDS:
        extras += fields[:_HELPING_FIELDS]
    parts = (" ".join(title), " ".join(_NUMBER.sub("", description).split()), ", ".join(extras))
    words = said + content_words(" ".join([*title, *terms.tags, *fields]))
    words += [word for word in all_words(route_words(route)) if not word.isalpha() and len(word) > 3]
    judged = judged_text(terms, method, path, mcp_tool)
    return Document(
        text=". ".join(filter(None, parts)),
        words=" ".join(dict.fromkeys(words)),
        credit=credit_of(terms.description, beside=judged),
        judged=judged,
        acts=method == "GET" and says_it_acts(path, terms.description),
    )


def _field_words(schema: Json | None) -> list[str]:
    names = islice(as_object((schema or {}).get("properties")), _FIELDS)
    return [word for name in names for word in name_words(name[:60])]
