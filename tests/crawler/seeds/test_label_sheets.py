import json

import pytest

from catalogue.base.errors import InputError
from crawler.seeds.loader import load_seeds

CLEAN = """\
url,host,category,side_effects,first_party,evidence
https://a.example/w/*,,weather,none,,
,b.example,"maps, routes",,true,"receipt,log"
"""


def rules(tmp_path, content):
    (tmp_path / "labels.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    (tmp_path / "s.toml").write_text('[[label]]\nfile = "labels.csv"')
    return [(rule.subject, json.loads(rule.value)["labels"]) for rule in load_seeds(tmp_path / "s.toml").rules]


def test_a_clean_sheet(tmp_path):
    assert rules(tmp_path, CLEAN) == [
        ("a.example/w/*", {"category": "weather", "side_effects": "none"}),
        ("b.example", {"first_party": True, "category": "maps, routes", "evidence": ["receipt", "log"]}),
    ]


def separated_by(mark):
    return CLEAN.replace(",", mark).replace(f"maps{mark}", "maps,").replace(f"receipt{mark}", "receipt,")


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        separated_by(";"),
        separated_by("\t"),
        "sep=;\n" + separated_by(";"),
        "Labels by host, 2026;;;\n;;;\n\n" + separated_by(";").replace("\n", ";;\n;;;\n"),
        CLEAN.replace("url,host,category,side_effects,first_party", " URL ,Host,CATEGORY,Side effects,firstParty"),
        CLEAN.replace("weather,none", " Weather , NONE").replace("true", "TRUE").replace("https://a.e", "A.E"),
        CLEAN.replace("evidence", "evidence,My notes").replace("none,,", "none,,,checked")
        + CLEAN.split("\n")[0]
        + ",My notes",
        CLEAN.replace("weather", "\uff57eather"),
        CLEAN + "https://unlabelled.example/x,,,,,\n",
    ],
)
def test_a_sheet_as_spreadsheets_save_it_reads_the_same(tmp_path, saved):
    assert rules(tmp_path, saved) == rules(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (CLEAN.encode("utf-16"), "save it with the UTF-8 encoding"),
        (CLEAN.partition("\n")[2], "has no header row"),
        (CLEAN.replace("category", "catagory"), "'catagory' is unknown; did you mean category"),
        ("url,notes\nhttps://a.example,x", "has no column for a label"),
        ("url,category,Category\nhttps://a.example,x,y", "two columns named category"),
        (CLEAN.replace("true", "WAHR"), "line 3: first_party: must be true or false"),
        (CLEAN.replace("none", "harmless"), 'line 2: side_effects: must be "none"'),
        ("url,category\nhttps://a.example,maps, routes", "line 2: has more cells than the header"),
        ("url,category\n,maps", "line 2: needs either host or url"),
        ("host,category\na.example,x\nA.example,y", "line 3: a.example already has another category, from .*line 2"),
        ('url,category\nhttps://a.example,"maps\nhttps://b.example,x', "line 2: .*a quote is never closed"),
    ],
)
def test_a_mistake_names_its_cause(tmp_path, content, said):
    with pytest.raises(InputError, match=said):
        rules(tmp_path, content)
