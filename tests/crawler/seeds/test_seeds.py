import pytest

from catalogue.base.errors import InputError
from crawler.seeds.loader import load_seeds
from tollmap.settings import shipped_seeds

CLEAN = "https://l.example/discovery/resources\nhttps://o.example\nPOST https://a.example/x\nhttps://a.example/y\n"


def load(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_seeds(tmp_path / name)


def test_each_kind_of_line(tmp_path):
    seeds = load(tmp_path, "s.txt", CLEAN)
    assert [address.url for address in seeds.listings] == ["https://l.example/discovery/resources"]
    assert [address.origin for address in seeds.origins] == ["https://o.example"]
    (resources,) = seeds.resources.values()
    assert [(seed.method, seed.address.path) for seed in resources] == [("POST", "/x"), (None, "/y")]


@pytest.mark.parametrize(
    "messy",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "My seeds\n\n" + CLEAN.replace("\n", "  # note\n\n \t"),
        CLEAN.replace("POST ", "post\u00a0\t").replace("https://a.example", "HTTPS://A.Example") + CLEAN,
    ],
)
def test_a_file_as_people_save_it_reads_the_same(tmp_path, messy):
    assert load(tmp_path, "s.txt", messy) == load(tmp_path, "s.txt", CLEAN)


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        (
            "s.txt",
            "https://a.example/x\na.example/y",
            "s.txt, line 2: 'a.example/y' is not a URL; write it as https://",
        ),
        ("s.txt", "HEAD https://a.example/x", "line 1: 'HEAD' is not a method that we probe with; use one of GET"),
        ("s.txt", "https://a.example/x https://a.example/y", "line 1: write one URL on a line"),
        ("s.txt", "ftp://a.example/x", "line 1: the URL must start with https://"),
        ("s.txt", "# nothing", "names nothing to crawl"),
        ("s.txt", CLEAN.encode("utf-16"), "save it with the UTF-8 encoding"),
        ("s.toml", "[[resource]]\nurl = https://a.example", "not valid TOML: .*line 2"),
        ("s.toml", '[[resources]]\nurl = "https://a.example/x"', "resources: unknown key; did you mean resource"),
        ("s.toml", '[resource]\nurl = "https://a.example/x"', r"headed \[\[resource\]\]"),
        ("s.toml", '[[resource]]\nurl = "https://a.example/x"\nfirstParty = true', "1, firstParty: .* first_party"),
        ("s.toml", '[[resource]]\nurl = "https://a.example/x"\nheaders = {Cookie = "a"}', "no credential, cookie"),
        ("s.toml", '[[resource]]\nurl = "https://a.example/x"\nmethod = "GET"\nbody = {a = 1}', "GET has no body"),
        ("s.toml", '[[listing]]\nfile = "gone.json"', "file: there is no file"),
        ("s.toml", '[[block]]\nreason = "spam"', "needs either host or url"),
        ("s.toml", "".join(f'[[resource]]\nurl = "https://a.example/{n}"\nid = "x"\n' for n in "12"), "already used"),
    ],
)
def test_a_mistake_names_its_place_and_fix(tmp_path, name, content, said):
    with pytest.raises(InputError, match=said):
        load(tmp_path, name, content)


def test_the_shipped_seeds_are_https_listings():
    listings = load_seeds(shipped_seeds()).listings
    assert len(listings) > 5
    assert all(address.url.startswith("https://") and address.path != "/" for address in listings)
