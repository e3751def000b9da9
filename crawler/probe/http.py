"""One unpaid probe: which requests to send, in what order, and what the last answer means."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from typing import cast
from urllib.parse import parse_qsl, urljoin

from catalogue.base import limits
from catalogue.base.jsontext import Json, as_object, dig, dump
from catalogue.model.address import Address, UrlError, concrete, parse_address, url_key
from catalogue.model.call.request import BODY_METHODS
from catalogue.model.payment.terms import renewed_fields
from catalogue.model.target.reasons import ProbeReason, State, WarningCode
from catalogue.model.target.targets import (
    Hints,
    Nomination,
    Outcome,
    ProbeJob,
    Sample,
    StoredExchange,
    StoredWarning,
    Trust,
)
from catalogue.model.target.verdicts import without_sample
from crawler.admission.admit import admit
from crawler.admission.challenge import HEADER, NotAdmitted, challenge_of, is_unpadded, is_utf8
from crawler.admission.payment_options import shown
from crawler.inputs import request_for
from crawler.net.messages import Answer, NoAnswer, Send, exchange_of
from crawler.probe.mcp import probe_tool
from crawler.probe.route_templates import UntrustedTemplate, match_template
from crawler.probe.statuses import BAD_INPUT, status_outcome

# Stored with each observation. Raising it also makes the next probe read an unchanged answer afresh.
PROBER_VERSION = 4

SAFE_METHODS = frozenset({"GET", "POST"})
_SUCCESSORS_OF_A_LISTED_TARGET = 3
_NO_ROUTE = frozenset({404, 405})
_NOT_IMPLEMENTED = 501
_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_STOCK_CLIENT_HEADER_BYTES = 16 * limits.KIB


def held_back(job: ProbeJob) -> Outcome | None:
    """The outcome for a target that must get no request at all."""
    if job.hints.get("opted_out"):
        return Outcome(ProbeReason.OPTED_OUT, "it is listed with discoverable: false")
    if job.trust is not Trust.SEED and (job.mcp_tool or (job.method or "GET") not in SAFE_METHODS):
        return Outcome(ProbeReason.NOT_PERMITTED, f"no seed allows {'this tool call' if job.mcp_tool else job.method}")
    return None


async def probe(job: ProbeJob, send: Send, now: int, *, origin_sells: bool = False) -> Outcome:
    """A second answer whose payee or `extra` differs from the first's is asked for again, to see if they always do."""
    outcome = await _ask(job, send, now, origin_sells)
    if outcome.terms and job.first_accepts and renewed_fields(job.first_accepts, outcome.terms.accepts):
        repeat = replace(job, method=outcome.method or job.method, worked=outcome.worked, digest="")
        again = await _ask(repeat, send, now, origin_sells)
        if again.reason is ProbeReason.RAN:
            return again
        outcome.further_requests = len(again.steps)
        outcome.next_accepts = again.terms.accepts if again.terms else None
    return outcome


async def _ask(job: ProbeJob, send: Send, now: int, origin_sells: bool) -> Outcome:
    if job.mcp_tool:
        return await probe_tool(job, send, now)
    return await _HttpProber(job, send, now, origin_sells).run()


class _HttpProber:
    def __init__(self, job: ProbeJob, send: Send, now: int, origin_sells: bool) -> None:
        self.job, self.send, self.now = job, send, now
        # No other source has a say in what an internal API is sent.
        self.lent = Hints() if job.internal else job.hints.get("lent", Hints())
        self.has_sold = origin_sells or job.worked is not None
        self.may_send_body = self.has_sold or job.trust >= Trust.ORIGIN
        self.steps: list[StoredExchange] = []
        self.declares_body = False

    async def run(self) -> Outcome:
        outcome = await self._with_method(self.job.method or "GET")
        if self.job.method is None and self.steps[-1].get("status") in _NO_ROUTE:
            guessed = await self._with_method("POST")
            outcome = outcome if self.steps[-1].get("status") in _NO_ROUTE else guessed
        elif self.job.method is None and self.declares_body:
            guessed = await self._with_method("POST")
            outcome = guessed if guessed.method or self._was_passing_fault(guessed) else outcome
        elif self.job.method == "GET" and self.declares_body and outcome.terms and not self._is_set_up:
            outcome = await self._post_in_place_of(outcome)
        outcome.steps = self.steps
        return outcome

    @property
    def _is_set_up(self) -> bool:
        """What the operator has labelled or given headers stays as it is."""
        return self.job.labelled or self.job.internal or "headers" in self.job.hints.get("sample", {})

    def _was_passing_fault(self, outcome: Outcome) -> bool:
        is_passing = outcome.reason.state is State.UNREACHABLE or outcome.reason is ProbeReason.RATE_LIMITED
        return is_passing and self.steps[-1].get("status") != _NOT_IMPLEMENTED

    async def _post_in_place_of(self, got: Outcome) -> Outcome:
        """A tool id names its method, so the POST becomes a target of its own, and is then asked only as that."""
        job = self.job
        if job.post_reason is None:
            posted = await self._with_method("POST")
            if posted.reason is ProbeReason.RAN or self._was_passing_fault(posted):
                return replace(posted, method=None, message=f"it declares a body, and {posted.message}")
            if posted.reason is ProbeReason.REFUSED:
                return replace(got, digest="")  # a refusal may pass, so the next probe asks again
            if posted.reason not in (ProbeReason.VALID, ProbeReason.COLLAPSED, ProbeReason.NEEDS_INPUT):
                return got
        elif job.post_reason.state in (State.REJECTED, State.BLOCKED) or job.post_reason is ProbeReason.GONE:
            return got
        return Outcome(
            ProbeReason.MOVED,
            "it declares a body, so POST is listed in place of GET",
            successor=Nomination(job.address, "POST", hints=job.hints, hops=job.hops + 1),
            successor_trust=min(job.trust, Trust.ORIGIN),
        )

    async def _with_method(self, method: str) -> Outcome:
        for sample in self._samples(method):
            request = request_for(method, self.job.address, sample, self.lent | self.job.hints)
            answer = await self.send(request)
            self.steps.append(exchange_of(request, answer, sample.get("body")))
            if isinstance(answer, NoAnswer) or answer.status not in BAD_INPUT:
                break
        if isinstance(answer, NoAnswer):
            return Outcome(answer.reason, answer.message)
        outcome = self._outcome_of(method, sample, answer)
        outcome.latency_ms = answer.latency_ms
        if (
            answer.status == 402
            or outcome.reason is ProbeReason.RAN
            or (method == "POST" and answer.status in BAD_INPUT)
        ):
            outcome.method = method
        return outcome

    def _samples(self, method: str) -> Iterator[Sample]:
        """What worked before; then the least input; then the declared example; then one built from the schema.

        The least input has all that a seed gives. What another source has lent comes last.
        """
        job = self.job
        example, built = job.hints.get("sample", Sample()), job.hints.get("built_sample", Sample())
        lent_example, lent_built = self.lent.get("sample", Sample()), self.lent.get("built_sample", Sample())
        path = lent_built.get("path", {}) | built.get("path", {}) | lent_example.get("path", {})
        filled = Sample(path=path | example.get("path", {}))
        least = (example if job.trust is Trust.SEED else Sample(headers=example.get("headers", {}))) | filled
        first = least if "body" in least else job.worked or least
        own = [(candidate, self.may_send_body) for candidate in (first, least, least | example, least | built)]
        borrowed = [(least | candidate, self.has_sold) for candidate in (lent_example, lent_built) if candidate]
        tried: list[Sample] = []
        for candidate, may_send_body in own + borrowed:
            whole = candidate if candidate is first else candidate | filled
            sample = _without_blanks(whole, keep_body=method in BODY_METHODS and may_send_body)
            if sample not in tried:
                tried.append(sample)
                yield sample

    def _outcome_of(self, method: str, sample: Sample, answer: Answer) -> Outcome:
        status = answer.status
        said = f"{method} was answered {status}"
        if status == 402:
            return self._read_402(method, sample, answer)
        if method != "GET" and (200 <= status < 300 or status == 303):
            return Outcome(ProbeReason.RAN, f"{said}, so it ran unpaid")
        if 200 <= status < 300:
            return Outcome(ProbeReason.FREE, said)
        asked = concrete(self.job.address, sample)
        if status in _REDIRECTS:
            return self._follow(asked, answer)
        if asked.parameters and (status == 404 or status in BAD_INPUT):
            return Outcome(ProbeReason.NEEDS_PATH, f"{said}, and we have no example for :{asked.parameters[0]}")
        outcome = status_outcome(method, answer, self.now)
        if status in BAD_INPUT and method in BODY_METHODS and not self.has_sold:
            held = [self.lent, Hints() if self.may_send_body else self.job.hints]
            outcome.example_withheld = any(
                "body" in hints.get("sample", {}) or "body" in hints.get("built_sample", {}) for hints in held
            )
        if outcome.example_withheld:
            outcome.message += "; a listing's example is sent only to an origin that has shown a valid 402"
        return outcome

    def _read_402(self, method: str, sample: Sample, answer: Answer) -> Outcome:
        job, header = self.job, answer.headers.get(HEADER, "")
        compared = [PROBER_VERSION, method, job.hints, job.post_reason, sample, header]
        digest = hashlib.sha256(dump(compared).encode()).hexdigest()[:32]
        if digest == job.digest:
            return Outcome(ProbeReason.VALID, digest=digest, worked=sample or None)
        try:
            challenge = challenge_of(answer)
            terms, warnings = admit(challenge, method, concrete(job.address, sample), job.hints, job.address)
        except NotAdmitted as refusal:
            return Outcome(refusal.reason, refusal.message, refusal.field)
        self.declares_body = _declares_body(challenge, job.hints)
        if len(header) > _STOCK_CLIENT_HEADER_BYTES:
            message = f"the header is {len(header):,} bytes"
            warnings.append(StoredWarning(code=WarningCode.LARGE_HEADER, message=message, field="PAYMENT-REQUIRED"))
        if is_unpadded(header):
            message = "the header's base64 has no padding"
            warnings.append(StoredWarning(code=WarningCode.UNPADDED_HEADER, message=message, field="PAYMENT-REQUIRED"))
        if not is_utf8(header):
            message = "the header is not UTF-8, so some of its letters were lost"
            warnings.append(StoredWarning(code=WarningCode.NOT_UTF8, message=message, field="PAYMENT-REQUIRED"))
        if (template := dig(challenge, "extensions", "bazaar", "routeTemplate")) is not None:
            try:
                if collapsed := self._collapse(method, sample, template):
                    return collapsed
            except UntrustedTemplate as why:
                message = f"routeTemplate {shown(template)} {why}"
                warnings.append(
                    StoredWarning(
                        code=WarningCode.BAD_TEMPLATE, message=message, field="extensions.bazaar.routeTemplate"
                    )
                )
        return Outcome(ProbeReason.VALID, warnings=warnings, terms=terms, digest=digest, worked=sample or None)

    def _collapse(self, method: str, sample: Sample, template: object) -> Outcome | None:
        """The template becomes the target, with this URL as its example. What the operator set up stays as it is."""
        job, asked = self.job, concrete(self.job.address, sample)
        address, values = match_template(template, asked)
        if not values or job.address.parameters or job.labelled or method not in SAFE_METHODS or "headers" in sample:
            return None
        if not _may_lead_to(job, address):
            raise UntrustedTemplate("keeps changing")
        example = sample | Sample(path=values, query=dict(parse_qsl(asked.query)))
        hints = job.hints | Hints(sample=_without_blanks(example, keep_body=True))
        successor = Nomination(address, method, hints=hints, hops=job.hops + 1)
        return Outcome(
            ProbeReason.COLLAPSED, f"it is one case of {address.url}", successor=successor, successor_trust=Trust.ORIGIN
        )

    def _follow(self, asked: Address, answer: Answer) -> Outcome:
        job, location = self.job, answer.headers.get("location", "")
        try:
            place = parse_address(urljoin(asked.url, location))
            place = parse_address(without_sample(place.url, job.hints.get("sample", {})))  # it may be a seed's
        except (UrlError, ValueError):
            return Outcome(
                ProbeReason.BAD_REDIRECT, f"it redirects to {shown(location)}, which is no web address", "Location"
            )
        # Another query is the same place, and so is plain HTTP, since that would be tried as HTTPS.
        if place.path == asked.path and asked.origin in (place.origin, place.origin.replace("http:", "https:", 1)):
            return Outcome(ProbeReason.BAD_REDIRECT, "it redirects to itself", "Location")
        if not _may_lead_to(job, place):
            return Outcome(ProbeReason.BAD_REDIRECT, "it redirects to a new place each time", "Location")
        if job.hops >= limits.REDIRECT_HOPS:
            return Outcome(
                ProbeReason.BAD_REDIRECT, f"it is the end of {limits.REDIRECT_HOPS} redirects in a row", "Location"
            )
        # What the operator or the origin offered for this origin is not for another.
        stays = place.origin == asked.origin
        hints = job.hints if stays or job.trust < Trust.ORIGIN else Hints()
        return Outcome(
            ProbeReason.MOVED,
            f"it redirects ({answer.status}) to {place.url}",
            successor=Nomination(place, job.method, hints=hints, hops=job.hops + 1),
            successor_trust=min(job.trust, Trust.ORIGIN) if stays else Trust.LISTING,
        )


def _declares_body(challenge: Json, hints: Hints) -> bool:
    """Many paywalls answer 402 to any method, and only a body shows that GET is wrong. The 402 outranks the source."""
    stated = as_object(dig(challenge, "extensions", "bazaar", "info", "input"))
    schemas = dig(challenge, "extensions", "bazaar", "schema", "properties", "input", "properties")

    def has(place: str) -> bool:
        return bool(stated.get(place) or dig(schemas, place, "properties"))

    if has("body") or stated.get("method") == "POST":
        return True
    return not has("queryParams") and (stated.get("bodyType") is not None or hints.get("takes_body", False))


def _may_lead_to(job: ProbeJob, place: Address) -> bool:
    """A listed target may lead to a few new ones in its life, and each of those to one, so that they cannot breed."""
    most = 1 if job.hops else _SUCCESSORS_OF_A_LISTED_TARGET
    return url_key(place.url) in job.successors or len(job.successors) < most


def _without_blanks(sample: Sample, keep_body: bool) -> Sample:
    return cast(Sample, {part: value for part, value in sample.items() if value and (keep_body or part != "body")})
