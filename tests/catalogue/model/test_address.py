import pytest
from hypothesis import given
from hypothesis import strategies as st

from catalogue.model.address import UrlError, parse_address, provider_of, tool_id


@pytest.mark.parametrize(
    ("written", "normal"),
    [
        (" HTTPS://API.Example.COM:443/a/../Path#top ", "https://api.example.com/Path"),
        ("https://a.example", "https://a.example/"),
        ("https://a.example./x?b=2&a=1&b=1", "https://a.example/x?a=1&b=2&b=1"),
        ("https://a.example/%7euser/a b", "https://a.example/~user/a%20b"),
        ("https://bücher.example/x", "https://xn--bcher-kva.example/x"),
        ("https://a.example/u/{id}/[kind]/:rest", "https://a.example/u/:id/:kind/:rest"),
        ("https://a.example/u/%7Buser-id%7D.json", "https://a.example/u/:user_id.json"),
        ("http://[0:0::1]:8080/x", "http://[::1]:8080/x"),
    ],
)
def test_spellings_of_one_url_are_one_target(written, normal):
    assert parse_address(written).url == normal


@pytest.mark.parametrize(
    "url",
    [
        "file:///etc/passwd",
        "monopoly://game/1",
        "https://user:secret@a.example/",
        "https://a.example:0/",
        "https://a.example:99999/",
        "https:///x",
        "https://2130706433/",
        "https://0x7f.1/",
        "https://a.example/\x1b[2J",
        "https://a.example/" + "x" * 3000,
    ],
)
def test_urls_that_cannot_be_probed_are_refused(url):
    with pytest.raises(UrlError):
        parse_address(url)


@given(st.text(st.sampled_from("ab.:/%2e5?&=#[]{}@ é\\"), max_size=25))
def test_normalising_twice_changes_nothing(rest):
    try:
        address = parse_address(f"https://a.example/{rest}")
    except UrlError:
        return
    assert parse_address(address.url) == address
    assert address.host == "a.example"


@pytest.mark.parametrize(
    ("host", "provider"),
    [
        ("api.shop.co.uk", "shop.co.uk"),
        ("v2.tenant.vercel.app", "tenant.vercel.app"),
        ("api.a.example", "a.example"),
        ("203.0.113.9", "203.0.113.9"),
    ],
)
def test_providers(host, provider):
    assert provider_of(host) == provider


def test_tool_ids_are_readable_and_tell_methods_apart():
    address = parse_address("https://a.example/v1/Forecast")
    assert tool_id("GET", address).startswith("a.example:v1-forecast:")
    assert tool_id("GET", address) != tool_id("POST", address)
