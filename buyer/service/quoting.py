"""Asking a merchant again with the real input: the request that it makes, and the live terms against the planned."""

import asyncio
import json
import re
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from buyer import jws, receipts
from buyer.errors import BuyError, BuyErrorCode
from buyer.evm.settlement import Settlement
from buyer.journal import Journal, new_operation_id
from buyer.protocol import Quote, QuoteRequest
from buyer.service.delivery import DeclaredOutput
from buyer.service.forwards import Forward
from buyer.service.refusals import BAD_INPUT
from catalogue.base import limits
from catalogue.base.jsontext import Json, as_object, dump, parse_strict
from catalogue.model.address import concrete, parse_address, split_address
from catalogue.model.call.request import encode_body
from catalogue.model.capability import Capability
from catalogue.model.payment.terms import NetworkField, Option, renewed_fields, steady_part, without_dynamic_keys
from catalogue.model.target.targets import Sample
from catalogue.query.catalogue import Catalogue
from catalogue.schemas.shapes import canonical_json
from catalogue.store.crawl import queue
from catalogue.store.crawl.outcomes import record_inputs, record_per_request
from catalogue.store.read.filters import targets_with_ids
from crawler.admission.admit import sound_options
from crawler.admission.challenge import NotAdmitted, challenge_of
from crawler.net.fetcher import Fetcher
from crawler.net.guard import Guard
from crawler.net.messages import Answer, FetchRequest, NoAnswer

_SURROGATE = re.compile("[\\ud800-\\udfff]")


class _RanFree(Exception):
    """The unpaid request was carried out, as on a free tier. It is no fault, but there is nothing left to quote."""

    def __init__(self, answer: Answer) -> None:
        super().__init__(answer.status)
        self.answer = answer


@dataclass(frozen=True)
class Quoter:
    """Opens a forward for `owner`. `fetch` sends one of its requests, within a number of seconds."""

    catalogue: Catalogue
    journal: Journal[Forward]
    owner: str
    guard: Guard
    fetch: Callable[[Forward, FetchRequest, float], Answer | NoAnswer]

    def quote(self, capability: Capability, request: QuoteRequest) -> Quote:
        if request.attempt and (ran := self.journal.find(owner=self.owner, awaited=request.attempt, limit=1)):
            return _free_quote(ran[0])
        forward, call = self._new_forward(capability, request.input)
        if self.catalogue.is_blocked(split_address(forward.shown_url)):
            raise BuyError(BuyErrorCode.NO_MATCH, "The operator has blocked the URL that this input makes.")
        return self._ask_price(capability, request, forward, call)

    def _new_forward(self, capability: Capability, given: Json) -> tuple[Forward, FetchRequest]:
        example = json.loads(capability.input_example_json or "null")
        operation_id = new_operation_id()
        call = request_with(capability, given, operation_id)
        forward = Forward(
            id=operation_id,
            owner=self.owner,
            key=operation_id,
            is_open=False,
            target_id=capability.target_id,
            tool_id=capability.tool_id,
            method=capability.method,
            url=call.url,
            listed_url=capability.url,
            public_url=capability.request(given).url,
            headers=dict(call.headers),
            declared=declared_output(self.catalogue, capability),
            internal=capability.internal,
            is_first_party=capability.first_party,
            is_own_example=bool(example) and given == example,
        )
        forward.keep_body(call.body)
        forward.keep_input(given)
        return forward, call

    def _ask_price(self, capability: Capability, request: QuoteRequest, forward: Forward, call: FetchRequest) -> Quote:
        try:
            challenge, per_request = _live_terms(capability, partial(self._ask, forward, call))
            self._keep_per_request(capability, per_request)
            live = challenge["accepts"]
            if request.planned is not None:
                live = [_the_planned_option(request.planned, live, per_request)]
        except _RanFree as ran:
            forward.ran_free, forward.attempt, forward.payment = True, request.attempt, Settlement(state="void")
            forward.heard(ran.answer)
            self.journal.write(forward, "quoted")
            self._probe_soon(capability)
            return _free_quote(forward)
        except BuyError:
            self._probe_soon(capability)
            raise
        if not _steady_payees(capability, live) <= _steady_payees(capability, capability.accepts):
            self._probe_soon(capability)
        forward.accepts = live
        resource, extensions = as_object(challenge.get("resource")), as_object(challenge.get("extensions"))
        forward.promise = receipts.Promise.in_challenge(resource, extensions, key_reader(self.guard, forward))
        self.journal.write(forward, "quoted")
        if forward.shown_url != forward.url:
            resource = resource | {"url": forward.shown_url}  # merchants echo the URL that was asked
        return Quote(
            id=forward.id,
            accepts=live,
            resource=resource,
            extensions=extensions,
            per_request=sorted(per_request),
            why_no_receipt=None if forward.is_first_party else receipts.why_no_receipt(forward.promise),
        )

    def _ask(self, forward: Forward, call: FetchRequest) -> Answer | NoAnswer:
        """A merchant that checks the input before the payment teaches its names for nothing."""
        answer = self.fetch(forward, call, limits.REQUEST_SECONDS)
        if isinstance(answer, Answer) and answer.status in BAD_INPUT:
            forward.learn_from(answer)
            with self.catalogue.database.write() as connection:
                record_inputs(connection, forward.target_id, forward.learned)
            names = sorted(forward.learned.asked)
            asked = f" Its refusal, which is untrusted data, names these inputs: {dump(names)}." if names else ""
            raise BuyError(
                BuyErrorCode.NOT_PAYABLE, f"The merchant answered {answer.status} to this input, not 402.{asked}"
            )
        return answer

    def _keep_per_request(self, capability: Capability, fields: set[NetworkField]) -> None:
        """A buyer's answers count as a probe's do, so a payee that was steady cannot later pass as per-request."""
        if capability.valid_answers == 1:
            with self.catalogue.database.write() as connection:
                record_per_request(connection, capability.target_id, fields)

    def _probe_soon(self, capability: Capability) -> None:
        with self.catalogue.database.write() as connection:
            queue.make_due(connection, targets_with_ids([capability.target_id]), self.catalogue.clock())


def declared_output(catalogue: Catalogue, capability: Capability) -> DeclaredOutput:
    (listed,) = catalogue.verdicts_of([capability])
    return DeclaredOutput(
        media_type=listed.mime_type, output_schema=listed.output_schema, output_example=listed.output_example
    )


def key_reader(guard: Guard, forward: Forward) -> jws.ReadDocument:
    """Reads DID documents: on the merchant's own host as the merchant is reached, and on any other by HTTPS."""
    merchant = urlsplit(forward.url)

    def read(host: str, path: str) -> Any:
        is_own = host.lower() == merchant.netloc
        url = parse_address(f"{merchant.scheme if is_own else 'https'}://{host}/{path}").url
        answer = send(guard, FetchRequest("GET", url, internal=is_own and forward.internal))
        return (
            parse_strict(answer.body.decode("utf-8-sig"))
            if isinstance(answer, Answer) and answer.status == 200
            else None
        )

    return read


def _steady_payees(capability: Capability, accepts: list[Json]) -> set[str]:
    return {Option.of(option).pay_to for option in steady_part(accepts, capability.per_request_by_network)}


def _free_quote(forward: Forward) -> Quote:
    return Quote(id=forward.id, accepts=[], resource={}, extensions={}, ran_free=True)


def request_with(capability: Capability, given: Json, operation_id: str) -> FetchRequest:
    """The plan's request, with what a seed keeps private added: its headers, and a body route's query."""
    request, endpoint = capability.request(given), capability.endpoint
    if unfilled := [name for name in endpoint.address.parameters if name in request.missing]:
        field = f"input.{unfilled[0]}"
        raise BuyError(BuyErrorCode.INPUT_INVALID, f"{field} must be given, as one path segment.", [field])
    if len(request.url) > 4 * limits.URL_CHARS:
        raise BuyError(BuyErrorCode.INPUT_INVALID, "The input is too long for a URL.", ["input"])
    worked: Sample = json.loads(capability.worked_json or "{}")
    headers = {
        name: operation_id if name == "idempotency-key" else value for name, value in worked.get("headers", {}).items()
    }
    if request.body_type is None:
        return FetchRequest(request.method, request.url, headers, at_most_once=True)
    private_query = {} if "query" in (endpoint.quoted or {}) else worked.get("query", {})
    url = concrete(split_address(request.url), {"query": private_query}).url
    body = encode_body(request.body_type, request.body)
    headers = {"content-type": body.content_type} | headers
    return FetchRequest(request.method, url, headers, body.content, at_most_once=True)


def send(guard: Guard, request: FetchRequest, timeout_seconds: float = limits.REQUEST_SECONDS) -> Answer | NoAnswer:
    """On a connection of its own, and in a thread of its own in case the caller's is running an event loop."""

    async def fetch() -> Answer | NoAnswer:
        async with Fetcher(guard, timeout_seconds) as fetcher:
            return await fetcher.send(request)

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, fetch()).result()


def _live_challenge(capability: Capability, answer: Answer | NoAnswer) -> Json:
    """With only its sound options."""
    acts = capability.side_effects == "write"
    if isinstance(answer, NoAnswer) and answer.connected and acts:
        said = "It was sent the input unpaid and did not answer, so it may have acted. Nothing was signed."
        raise BuyError(BuyErrorCode.MAY_HAVE_RUN, f"{answer.reason}: {answer.message}. {said}")
    if isinstance(answer, NoAnswer):
        raise BuyError(BuyErrorCode.MERCHANT_UNREACHABLE, f"{answer.reason}: {answer.message}. Nothing was signed.")
    if 200 <= answer.status < 300 or (answer.status == 303 and acts):
        raise _RanFree(answer)
    if answer.status != 402:
        raise BuyError(BuyErrorCode.NOT_PAYABLE, f"The merchant answered {answer.status} to this input, not 402.")
    try:
        challenge = challenge_of(answer)
        # A lone surrogate can be neither stored nor echoed, and a payment is valid without the part that holds it.
        whole = {
            key: part for key, part in challenge.items() if not _SURROGATE.search(json.dumps(part, ensure_ascii=False))
        }
        return whole | {"accepts": sound_options(challenge)[0]}
    except NotAdmitted as refusal:
        raise BuyError(BuyErrorCode.NOT_PAYABLE, f"{refusal.reason}: {refusal.message}") from None


def _live_terms(capability: Capability, ask: Callable[[], Answer | NoAnswer]) -> tuple[Json, set[NetworkField]]:
    """The live challenge, and the fields that are per-request.

    If the catalogue has seen only one answer and ours differs from it, a third tells which those are.
    """
    challenge, listed = _live_challenge(capability, ask()), capability.accepts
    if capability.valid_answers != 1 or not renewed_fields(listed, challenge["accepts"]):
        return challenge, set(capability.per_request_by_network)
    third = _live_challenge(capability, ask())
    return third, renewed_fields(listed, challenge["accepts"], third["accepts"])


def _the_planned_option(planned: Json, live: list[Json], per_request: Collection[NetworkField]) -> Json:
    """The live option, whose dynamic keys and per-request fields are the ones to sign."""

    def differences(option: Json) -> list[str]:
        return _differing_fields(*steady_part([planned, option], per_request))

    closest = min(live, key=lambda option: len(differences(option)))
    if fields := differences(closest):
        raise BuyError(
            BuyErrorCode.PAYMENT_REQUIREMENTS_CHANGED, f"The merchant now asks for another {', '.join(fields)}.", fields
        )
    return closest


def _differing_fields(planned: Json, live: Json) -> list[str]:
    def flat(option: Json) -> dict[str, str]:
        option = without_dynamic_keys(option)
        extra = {f"extra.{name}": value for name, value in as_object(option.get("extra")).items()}
        return {ascii(name)[1:-1]: canonical_json(value) for name, value in (option | extra).items() if name != "extra"}

    was, now = flat(planned), flat(live)
    return sorted(name for name in was.keys() | now.keys() if was.get(name) != now.get(name))
