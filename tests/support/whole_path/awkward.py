"""Text and values that parsers, databases and templates tend to choke on. None of them names a host."""

import json
import re

from catalogue.base import limits

TEXTS = (
    *("", " ", "\0", "a\0b", "\ud83d", "Sunny \udc00\ud83d", "\uffff", "\u202eevil", "\u2028", "\x1b[31m", "\r\nX: y"),
    *("<script>", "&lt;b&gt;&#0;&#xd800;", "{{7*7}}", "%", "%00", "%ff", "%ed%a0%bd", "\\u0000", "'\"\\", "(", "#"),
    *("👩‍🚀" * 40, "İß" * 40, "\ufdfa" * 70, "e" + "\u0301" * 300, "²", "٣", "-1", "1e400", "0x10", "9" * 78),
    *(str(2**63), str(2**256 - 1), str(2**256), "9" * 4_400, ":id", "{id}", "..", "*", "#/$defs/n", "(a+)+$"),
)
NUMBERS = (0, -1, 1, 0.5, -0.0, 5e-324, 1e308, 2**31, 2**53 + 1, 2**63, -(2**63) - 1, 2**64, 2**256, 10**400)
# What `json.dumps` cannot write. `written` puts each in place of its marker.
_RAW = (
    *(b"1e999", b"-1e999", b"NaN", b"Infinity", b"9" * 5_000, b"0." + b"1" * 5_000, b'{"a":1,"a":2}', b'"\xff\xfe"'),
    *(b"[" * depth + b"]" * depth for depth in (300, 5_000)),
    *(b'{"not":' * depth + b"{}" + b"}" * depth for depth in (40, 55, limits.JSON_DEPTH, 1_100)),
)
KEYWORDS = (
    *("$ref", "$id", "$schema", "$defs", "type", "enum", "const", "default", "example", "examples", "pattern"),
    *("minimum", "maximum", "multipleOf", "minLength", "maxLength", "minItems", "items", "required", "properties"),
    *("anyOf", "oneOf", "allOf", "not", "format", "description", "title", "routeTemplate", "pathParams", "body"),
)


def value(rng, depth=0):
    makers = [
        lambda: rng.choice(TEXTS),
        lambda: rng.choice(TEXTS),
        lambda: rng.choice(NUMBERS),
        lambda: rng.choice([None, True, False, [], {}]),
        lambda: f"@raw{rng.randrange(len(_RAW))}@",
    ]
    if depth < 2:
        makers.append(lambda: [value(rng, depth + 1) for _ in range(rng.randint(1, 3))])
        makers.append(lambda: {_key(rng): value(rng, depth + 1) for _ in range(rng.randint(1, 3))})
    return rng.choice(makers)()


def damaged(rng, document):
    """A copy with a few members replaced, lengthened, added or removed, each as likely as any other."""
    copy = json.loads(json.dumps(document))
    for _ in range(rng.randint(1, 3)):
        if not (members := list(_members(copy))):
            break
        context, key = rng.choice(members)
        how = rng.random()
        if how < 0.3 and isinstance(context[key], str):
            context[key] += rng.choice(TEXTS)
        elif how < 0.6 and isinstance(context, dict):
            context[_key(rng)] = value(rng)
        elif how < 0.95:
            context[key] = value(rng)
        else:
            del context[key]
    return copy


def written(document):
    text = json.dumps(document, separators=(",", ":")).encode()
    return re.sub(rb'"@raw(\d+)@"', lambda marker: _RAW[int(marker[1])], text)


def _key(rng):
    return rng.choice(rng.choice([TEXTS, KEYWORDS]))


def _members(node):
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from _members(node[key])
