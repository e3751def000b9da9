"""Reading a challenge: the terms that it offers, with warnings and advice on being found, or why it is not admitted."""

import re
from collections.abc import Iterator
from typing import Any

from catalogue.base import limits
from catalogue.base.jsontext import Json, as_list, as_object, dig, dump
from catalogue.model.address import Address, UrlError, is_loopback, parse_address
from catalogue.model.payment.money import DOLLAR_DECIMALS, decimal_text, stablecoin, stated_amount
from catalogue.model.payment.proof import RECEIPT_EXTENSION, promises_receipt
from catalogue.model.payment.terms import Option, Terms
from catalogue.model.target.reasons import ProbeReason, WarningCode
from catalogue.model.target.targets import Hints, ListedPrice, StoredWarning
from catalogue.schemas.safety import check_input, input_fault
from catalogue.search.honesty import is_stuffed, names_no_job, orders_in
from crawler.admission.challenge import NotAdmitted
from crawler.admission.declared_schemas import declared
from crawler.admission.payment_options import option_fault, shown
from crawler.sanitise import clean_text

_MAX_OPTION_WARNINGS = 5
_EXTENSIONS_KEPT = 32
_EXTENSION_NAME = re.compile(r"[A-Za-z0-9][\w.:/-]{0,63}", re.ASCII)

_DESCRIPTION = "resource.description"


def admit(
    challenge: Json, method: str, asked: Address | None, hints: Hints, route: Address | None = None
) -> tuple[Terms, list[StoredWarning]]:
    """`asked` is the URL that was called, or None where `resource.url` cannot be expected to name it.

    `route` is the listed URL, with its parameters unfilled.
    """
    bazaar = as_object(dig(challenge, "extensions", "bazaar"))
    if opts_out(challenge):
        raise NotAdmitted(ProbeReason.OPTED_OUT, "the answer says discoverable: false", "discoverable")
    accepts, warnings = sound_options(challenge)
    resource = challenge.get("resource")
    if not isinstance(resource, dict) or not isinstance(resource.get("url"), str):
        said = f"is {shown(resource)}" if "resource" in challenge else "is missing"
        raise NotAdmitted(ProbeReason.NO_RESOURCE, f"resource {said}", "resource")
    stated = resource.get("description") or dig(bazaar, "info", "input", "description")
    description = clean_text(stated)
    schemas = declared(bazaar, method, route, hints)
    terms = Terms(
        accepts=accepts,
        description=description or hints.get("description", ""),
        name=clean_text(resource.get("serviceName"), limits.NAME_CHARS),
        tags=_tags(resource.get("tags")),
        mime_type=clean_text(resource.get("mimeType"), limits.NAME_CHARS),
        input_schema=schemas.input_schema,
        output_schema=schemas.output_schema,
        input_example=schemas.input_example,
        output_example=schemas.output_example,
        input_layout=schemas.layout.stored,
        schema_source=schemas.source,
        extensions=_extensions(challenge),
        named_provider=_other_provider(resource["url"], asked) if asked else None,
    )
    if asked:
        warnings += _url_warnings(resource["url"], asked)
    warnings += _text_warnings(stated, description)
    warnings += _price_warnings(accepts, hints.get("prices", []))
    parameters = route.parameters if route else dig(bazaar, "schema", "properties", "input", "properties", "pathParams")
    return terms, [*warnings, *schemas.warnings, *advice(terms, has_parameters=bool(parameters))]


def opts_out(offer: Json) -> bool:
    """`offer` is a challenge or a listing's item; sellers have put the flag in each of these places."""
    bazaar = dig(offer, "extensions", "bazaar")
    places = [
        offer,
        offer.get("resource"),
        offer.get("metadata"),
        bazaar,
        dig(bazaar, "info"),
        dig(bazaar, "info", "input"),
    ]
    for option in as_list(offer.get("accepts"))[: limits.OPTIONS]:
        places += [option, dig(option, "outputSchema", "input")]
    return any(dig(place, "discoverable") is False for place in places)


def sound_options(challenge: Json) -> tuple[list[Json], list[StoredWarning]]:
    options = challenge.get("accepts")
    if not options and dig(challenge, "extensions", "sign-in-with-x") is not None:
        raise NotAdmitted(ProbeReason.WALLET_LOGIN, "the answer asks for a wallet login and sells nothing", "accepts")
    if not isinstance(options, list) or not options:
        raise NotAdmitted(ProbeReason.NO_VALID_OPTION, "accepts must be a list with at least one option", "accepts")
    if len(options) > limits.OPTIONS:
        raise NotAdmitted(
            ProbeReason.TOO_MANY_OPTIONS, f"{len(options)} options; the limit is {limits.OPTIONS}", "accepts"
        )
    sound, warnings = [], []
    for index, option in enumerate(options):
        if fault := option_fault(option):
            path, problem = fault
            field = f"accepts[{index}]{path}"
            warnings.append(StoredWarning(code=WarningCode.BAD_OPTION, message=f"{field} {problem}", field=field))
        else:
            sound.append(option)
    if not sound:
        raise NotAdmitted(ProbeReason.NO_VALID_OPTION, warnings[0]["message"], warnings[0]["field"])
    return sound, warnings[:_MAX_OPTION_WARNINGS]


def _tags(stated: Any) -> list[str]:
    tags = {tag.lower(): tag for value in as_list(stated)[:50] if (tag := clean_text(value, 32))}
    return list(tags.values())[: limits.TAGS]


def _extensions(challenge: Json) -> list[str]:
    """Receipts in a format that nobody can check do not count as declared."""
    stated = as_object(challenge.get("extensions"))
    names = set(filter(_EXTENSION_NAME.fullmatch, stated))
    if not promises_receipt(stated):
        names.discard(RECEIPT_EXTENSION)
    return sorted(names)[:_EXTENSIONS_KEPT]


def _other_provider(stated: str, asked: Address) -> str | None:
    try:
        domain = parse_address(stated).domain
    except UrlError:
        return None
    return None if domain == asked.domain else domain


def _url_warnings(stated: str, asked: Address) -> Iterator[StoredWarning]:
    if stated == asked.url:
        return
    message = f"resource.url is {shown(stated)}"
    try:
        claimed = parse_address(stated)
    except UrlError:
        claimed = None
    if claimed and claimed.origin.startswith("http:") and asked.origin.startswith("https:"):
        yield StoredWarning(code=WarningCode.HTTP_RESOURCE, message=message, field="resource.url")
        claimed = parse_address("https" + claimed.url[4:])
    # A server on loopback stands in for the public one, whose origin it may well state.
    stands_in = claimed is not None and is_loopback(asked.host) and not is_loopback(claimed.host)
    if not claimed or claimed.path != asked.path or (claimed.origin != asked.origin and not stands_in):
        yield StoredWarning(
            code=WarningCode.OTHER_RESOURCE, message=f"{message}, not the URL that was asked", field="resource.url"
        )


def _text_warnings(stated: Any, cleaned: str) -> Iterator[StoredWarning]:
    field = "resource.description"
    if not cleaned:
        yield StoredWarning(code=WarningCode.NO_DESCRIPTION, message="the answer has no description", field=field)
    elif cleaned != " ".join(stated.split()):
        yield StoredWarning(code=WarningCode.TEXT_CLEANED, message="the description was cut or stripped", field=field)


def _price_warnings(accepts: list[Json], listed: list[ListedPrice]) -> Iterator[StoredWarning]:
    options = list(map(Option.of, accepts))
    coins = [stablecoin(option.network, option.asset) for option in options]
    if not any(coins):
        yield StoredWarning(
            code=WarningCode.UNKNOWN_ASSET, message="no option is in a known dollar stablecoin", field="accepts"
        )
    dollars = [decimal_text(o.amount, coin.decimals) for o, coin in zip(options, coins, strict=True) if coin]
    for price in listed:
        if price["asset"]:
            stated = str(int(price["amount"]))
            live = [stated_amount(o.network, o.asset, o.amount) for o in options if o.asset == price["asset"]]
        else:
            stated = f"${decimal_text(int(price['amount']), DOLLAR_DECIMALS)}"
            live = [f"${amount}" for amount in dollars]
        if live and stated not in live:
            message = f"listed at {stated}, but the live price is {live[0]}"
            yield StoredWarning(code=WarningCode.PRICE_DIFFERS, message=message, field="accepts")
            return


def advice(terms: Terms, *, has_parameters: bool) -> Iterator[StoredWarning]:
    """The values for a path's parameters may come from a source, so such a route's example need not have them."""
    for order in orders_in(terms.description)[:1]:
        message = f"{shown(order)} reads as an order to the agent, so the API is never selected"
        yield StoredWarning(code=WarningCode.GIVES_ORDERS, message=message, field=_DESCRIPTION)
    if is_stuffed(terms.description):
        message = "the description repeats its words or lists keywords, so it is marked down"
        yield StoredWarning(code=WarningCode.STUFFED, message=message, field=_DESCRIPTION)
    if terms.description and names_no_job(terms.description):
        message = f"{shown(terms.description)} does not say what the API does"
        yield StoredWarning(code=WarningCode.NO_JOB, message=message, field=_DESCRIPTION)
    takes_input = as_object((terms.input_schema or {}).get("properties"))
    if takes_input and not terms.input_example and not has_parameters:
        message = "it takes input and gives no example"
        yield StoredWarning(code=WarningCode.NO_INPUT_EXAMPLE, message=message, field="extensions.bazaar.info.input")
    schema = dump(terms.input_schema) if terms.input_schema else None
    example = as_object(terms.input_example)
    if schema and example and not has_parameters and check_input(schema, example) is False:
        message = f"in its own example, {input_fault(schema, example)}"
        yield StoredWarning(code=WarningCode.BAD_INPUT_EXAMPLE, message=message, field="extensions.bazaar.info.input")
    if terms.output_example is None and not terms.mime_type.startswith(
        ("image/", "audio/", "video/", "application/pdf")
    ):
        message = "it gives no example of its answer"
        yield StoredWarning(code=WarningCode.NO_OUTPUT_EXAMPLE, message=message, field="extensions.bazaar.info.output")
