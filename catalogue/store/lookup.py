"""Finding targets by what a person types."""

from sqlalchemy import ColumnElement, false, or_

from catalogue.base.errors import InputError
from catalogue.model.address import UrlError, ip_literal, parse_address, url_key
from catalogue.store.tables import targets


def targets_at(subject: str) -> ColumnElement[bool]:
    """A URL finds its target under either scheme, since a listed http:// URL is tried as https://."""
    subject = subject.strip()
    bracketed = f"[{subject}]" if ":" in subject and ip_literal(subject) else subject
    try:
        address = parse_address(subject if "://" in subject else f"https://{bracketed}")
    except UrlError as error:
        raise InputError(f"The URL {error}, so it cannot be a target.") from None
    if address.path == "/" and not address.query:
        return or_(targets.c.host == address.host, targets.c.provider == address.host)
    rest = address.url.partition(":")[2]
    return targets.c.url_key.in_([url_key(f"{scheme}:{rest}") for scheme in ("http", "https")])


def targets_named(tool: str) -> ColumnElement[bool]:
    """By tool id or URL. No id holds NUL or a lone surrogate, and databases refuse to compare with them."""
    if "://" in tool:
        return targets_at(tool)
    return targets.c.tool_id == tool.strip() if tool.isprintable() else false()
