"""Whatever a merchant pastes finds their route."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from catalogue.base.errors import InputError
from catalogue.model.target.pasted import read_pasted

URL = "https://a.example/w?city=Oslo"


@pytest.mark.parametrize(
    ("text", "method"),
    [
        *(
            (form.format(URL), None)
            for form in ('"{}"', "<{}>", "'{}'", "`{}`", "\u201c{}\u201d", " {}\u200b\n", "({}).")
        ),
        *((form.format(URL), None) for form in ("[my API]({})", "It is at {}, I think", "$ curl -i '{}'")),
        ("a.example/w?city=Oslo", None),
        (f"get {URL}", "GET"),
        (f"POST\t{URL} HTTP/1.1", "POST"),
        ("GET a.example/w?city=Oslo HTTP/1.1", "GET"),
        ("POST /w?city=Oslo HTTP/1.1\r\nAccept: */*\r\nHost: a.example\r\n", "POST"),
        ("https:/a.example/w?city=Oslo", None),
        ("https//a.example/w?city=Oslo", None),
        ("a.example/w?city=Oslo is not listed", None),
        (f"curl -H 'Referer: https://other.example' --url {URL}", None),
        (f"curl -sX POST {URL}", "POST"),
        (f"curl -XPUT {URL}", "PUT"),
        (f"""curl --data-raw '{{"link": "https://other.example"}}' \\ "{URL}" | jq .""", "POST"),
        (f"curl -G -d x=1 {URL}", None),
        (f"curl '{URL}", None),
    ],
)
def test_the_forms_that_people_paste(text, method):
    pasted = read_pasted(text)
    assert (pasted.address.url, pasted.method) == (URL, method)


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("A.Example", "https://a.example/"),
        ("localhost:4021", "http://localhost:4021/"),
        ("[::1]:80", "http://[::1]/"),
        ("2001:db8::1", "https://[2001:db8::1]/"),
        ("<https://a.example/users/[id]>", "https://a.example/users/:id"),
        ("a.example/users/<id>", "https://a.example/users/:id"),
        ("<https://a.example/users/<int:id>/posts>", "https://a.example/users/:id/posts"),
        ("a.example/a?cb=http://other.example/b", "https://a.example/a?cb=http://other.example/b"),
        ("https://a.example/wiki/X_(y)", "https://a.example/wiki/X_(y)"),
    ],
)
def test_hosts_and_brackets(text, url):
    assert read_pasted(text).address.url == url


@pytest.mark.slow
@given(
    st.lists(
        st.sampled_from(["curl ", "-X ", "GET ", "'", '"', "<", ")", "[", "](", "https://", "a.b", "/", "\\", " "])
        | st.text(max_size=3)
    )
)
def test_anything_else_is_a_clear_error(parts):
    try:
        assert read_pasted("".join(parts)).address.host
    except InputError as error:
        assert "Give a route" in str(error)


@pytest.mark.storage
@pytest.mark.parametrize(
    ("asked", "how", "found"),
    [
        ("https://a.example/w", "same", ["GET /w", "POST /w"]),
        ("POST http://a.example/w", "same", ["POST /w"]),
        ("GET https://a.example/w/?city=Oslo", "case", ["GET /w"]),
        ("https://a.example/users/42", "case", ["GET /users/:id"]),
        ("https://a.example/users/me/", "case", ["GET /users/me"]),
        ("https://a.example/files/a.json", "case", ["GET /files/:name.json"]),
        ("https://a.example/api?do=read&x=1", "case", ["GET /api?do=read"]),
        ("https://a.example/api", "similar", ["GET /api?do=read", "GET /api?do=erase"]),
        ("https://a.example/slash", "case", ["GET /slash/"]),
        ("https://a.example/files/a.xml", "none", []),
        ("https://a.example/users/42/posts", "none", []),
        ("https://a.example:8443/w", "none", []),
        ("GET https://a.example", "same", ["GET /"]),
    ],
)
def test_a_url_finds_the_route_that_it_is_one_call_of(world, asked, how, found):
    for path in ("/", "/w", "/users/:id", "/users/me", "/files/:name.json", "/api?do=read", "/api?do=erase", "/slash/"):
        world.stock(f"https://a.example{path}")
    world.stock("https://a.example/w", method="POST")
    match = world.catalogue.match_for(read_pasted(asked))
    verdicts = world.catalogue.verdicts_where(match.targets).verdicts
    assert (match.how, [f"{one.method} {one.url.removeprefix('https://a.example')}" for one in verdicts]) == (
        how,
        found,
    )
