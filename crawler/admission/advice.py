"""Warnings about being found: text that ranking marks down, and examples that agents look for."""

from collections.abc import Iterator

from catalogue.base.jsontext import as_object, dump
from catalogue.model.payment.terms import Terms
from catalogue.model.target.reasons import WarningCode
from catalogue.model.target.targets import StoredWarning
from catalogue.schemas.safety import check_input, input_fault
from catalogue.search.honesty import is_stuffed, names_no_job, orders_in
from crawler.admission.payment_options import shown

_DESCRIPTION = "resource.description"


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
