"""Reading pages with no browser."""

import html
import re


def words(response):
    """The text of a page's main part."""
    main = response.text.partition("<main")[2].partition(">")[2].partition("</main>")[0]
    inline = re.sub(r"</?(?:a|b|bdi|code|span|small)\b[^>]*>", "", main)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", inline)).split())


def link(response, text):
    """Where the first link with this in its text leads."""
    for href, inside in re.findall(r'<a [^>]*href="([^"]*)"[^>]*>(.*?)</a>', response.text, re.DOTALL):
        if text in inside:
            return str(response.url.join(html.unescape(href)))
    return None
