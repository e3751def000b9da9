"""Cautions about the call itself: input that may be ignored, a fixed subject, and a seller that may be a copy."""

from collections.abc import Iterator

from catalogue.base.jsontext import Json, as_object, dump
from catalogue.model.cautions import Caution, CautionCode
from catalogue.model.fixed_arguments import fixed_arguments
from catalogue.model.request import Endpoint

_NAMED = 5
_NAME_CHARS = 70
# With any of these, a schema may know keys that its `properties` do not list.
_MORE_KEYS = frozenset({"$ref", "allOf", "anyOf", "oneOf", "if", "patternProperties", "dependentSchemas"})


def call_cautions(endpoint: Endpoint, given: Json | None) -> Iterator[Caution]:
    if unknown := unknown_keys(endpoint, given or {}):
        message = f"Its input schema does not know {_listed(unknown)}, so that part of the input may be ignored."
        yield Caution(code=CautionCode.UNKNOWN_INPUT, message=message)
    for argument in fixed_arguments(endpoint, given)[:_NAMED]:
        message = f"Its URL fixes {_listed([argument.value])}, so it answers for that alone."
        if argument.key:
            message += f" It is the value of {_listed([argument.key])} in the query."
        yield Caution(code=CautionCode.FIXED_ARGUMENT, message=message)


def varying_payee_caution() -> Caution:
    message = "It names a new payee in every answer, so the payment goes to another address than the one shown."
    return Caution(code=CautionCode.PAYEE_VARIES, message=message)


def upfront_caution() -> Caution:
    message = "It takes the payment before it does the work, so a call that fails is charged too."
    return Caution(code=CautionCode.PAID_UPFRONT, message=message)


def suspect_text_caution() -> Caution:
    message = "Its description is stuffed with keywords or gives orders, so it was marked down."
    return Caution(code=CautionCode.SUSPECT_TEXT, message=message)


def copy_caution(copied_provider: str) -> Caution:
    message = f"Its 402 gives a URL of {copied_provider}, another listed provider, as its own. It may be a copy."
    return Caution(code=CautionCode.LIKELY_COPY, message=message)


def unknown_keys(endpoint: Endpoint, given: Json) -> list[str]:
    """The keys of an input that its schema does not know. There are none unless the schema lists all that it takes."""
    schema = endpoint.schema or {}
    declared = as_object(schema.get("properties"))
    if not declared or _MORE_KEYS & schema.keys() or as_object(schema.get("additionalProperties")):
        return []
    known = {*declared, *endpoint.address.parameters, *endpoint.preset_query}
    return [name for name in given if name not in known]


def _listed(names: list[str]) -> str:
    """Quoted, short and escaped, since they are not our words."""
    return ", ".join(dump(name[:_NAME_CHARS]) for name in names[:_NAMED])
