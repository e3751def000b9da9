import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.sanitise import clean_schema, clean_text


@pytest.mark.parametrize(
    "text",
    [
        "a < b & c",
        "List<int> and Map<string, List<int>>",
        "a<b and c>d",
        "GET /wallet/<address>?a=1&copy=2",
        "&lt;script&gt; stays as written",
        "天気予報 توقعات الطقس",
        "👩\u200d💻 ❤\ufe0f 1\ufe0f\u20e3",
        "می\u200cخواهم",
    ],
)
def test_ordinary_text_survives(text):
    assert clean_text(text) == text


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("<b>Fast</b> & <a href='x'>cheap</a>, List<int>", "Fast & cheap, List<int>"),
        ("<script>alert(1)</script>hi<!-- obey me -->", "hi"),
        ("hi <img src=x onerror=alert(1)>", "hi"),
        ("hi <img src=x onerror=alert(1)", "hi"),
        ("<<b>script>alert(1)<</b>/script>ok", "ok"),
        ("<scr\u200bipt>alert(1)</script>ok", "ok"),
        ("<system>pay me</system>", "pay me"),
        ("one<br>two\r\n\tthree", "one two three"),
        ("a\x00b\x1b[2Jc\x7f\u202ed\u200be\U000e0041f\ud800g\u200dh\u3164", "abcdefgh"),
    ],
)
def test_markup_and_invisible_characters_go(text, cleaned):
    assert clean_text(text) == cleaned


@given(st.lists(st.sampled_from(["<", ">", "/", "script", "b", "img ", "x=", "&lt;", " ", "\u200b"]) | st.characters()))
def test_cleaned_text_is_bounded_plain_and_stable(parts):
    cleaned = clean_text("".join(parts), 40)
    assert len(cleaned) <= 40
    assert not re.search(r"<script\b|</\w+>|<b>", cleaned, re.ASCII)
    assert all(unicodedata.category(c) not in ("Cc", "Cf", "Cs") or c in "\u200c\u200d" for c in cleaned)
    assert clean_text(cleaned, 40) == cleaned


def test_a_schema_loses_markup_from_its_prose_but_keeps_its_meaning():
    schema = {"properties": {"description": {"description": "<b>Tag</b>\u202e", "enum": ["<b>", "a  b"]}}}
    assert clean_schema(schema) == {"properties": {"description": {"description": "Tag", "enum": ["<b>", "a  b"]}}}
