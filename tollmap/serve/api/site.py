"""What every route is given, and who is calling: the server's own machine, or a client at some address."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from ipaddress import ip_network
from typing import Annotated

from fastapi import Depends, Request

from catalogue.intent.intent import Intent
from catalogue.model.address import ip_literal, is_loopback
from catalogue.model.plan import Plan
from catalogue.query.catalogue import Catalogue
from catalogue.query.records import Verdicts
from catalogue.query.storefront import Storefront
from tollmap.serve.api.errors import Refusal
from tollmap.serve.api.submissions import OnlyTheOperator, Submission, SubmissionQueue

_FORWARDED = ("forwarded", "x-forwarded-for", "x-real-ip")

_VERDICTS_SHOWN = 100


def is_this_machine(request: Request) -> bool:
    """A proxy here, a page that rebinds its name to us and another site's page all speak for a stranger."""
    client = request.client.host if request.client else ""
    own_address, _ = request.scope.get("server") or ("", 0)
    if any(header in request.headers for header in _FORWARDED) or not (is_loopback(client) or client == own_address):
        return False
    called = request.url.hostname or ""
    is_own_page = "origin" not in request.headers or is_from_own_page(request)
    return is_own_page and (is_loopback(called) or called == own_address)


def is_from_own_page(request: Request) -> bool:
    return request.headers.get("origin", "").partition("://")[2] == request.headers.get("host")


def address_of_client(request: Request) -> str:
    """One IPv6 user has a whole /64."""
    ip = ip_literal(request.client.host if request.client else "")
    return str(ip_network((ip, 64), strict=False) if ip and ip.version == 6 and not ip.ipv4_mapped else ip)


@dataclass(frozen=True)
class Site:
    """One server's storefront and submissions. Without `public_submissions`, only its machine may submit.

    `cors_origins` are the other sites whose pages may call it. `contact` is where its operator can be reached.
    """

    storefront: Storefront
    submissions: SubmissionQueue
    public_submissions: bool = False
    on_loopback: bool = True
    cors_origins: Collection[str] = ()
    contact: str | None = None
    needs_token: bool = False
    token_holder: Callable[[Request], str | None] = lambda request: None

    @property
    def catalogue(self) -> Catalogue:
        return self.storefront.catalogue

    @property
    def whom_to_ask(self) -> str:
        if self.contact:
            return f"Ask this catalogue's operator, at {self.contact}."
        return "Ask whoever runs this catalogue. They have not published a contact here."

    def is_operator(self, request: Request) -> bool:
        return self.on_loopback and is_this_machine(request)

    def plan(self, intent: Intent, request: Request, *, for_reading: bool = False) -> Plan:
        is_stranger, may_ask = not self.is_operator(request), self.may_ask_the_model(request)
        return self.storefront.plan(intent, for_stranger=is_stranger, for_reading=for_reading, may_ask=may_ask)

    def may_ask_the_model(self, request: Request) -> bool:
        """A question costs the operator money. Another site's link or image must not ask one through a browser."""
        if request.headers.get("sec-fetch-site") in ("cross-site", "same-site") and "origin" not in request.headers:
            return False
        return self.is_operator(request) or self.token_holder(request) is not None

    def takes_submissions(self, request: Request) -> bool:
        return self.public_submissions or self.is_operator(request)

    def submit(self, submission: Submission, request: Request) -> Verdicts:
        origin = request.headers.get("origin")
        if origin and not is_from_own_page(request) and origin not in self.cors_origins:
            raise Refusal(403, "cross_site", "Another site's page may not submit here.")
        if not self.takes_submissions(request):
            raise Refusal(403, "submissions_disabled", f"This server takes no submissions. {self.whom_to_ask}")
        try:
            queued = self.submissions.submit(submission, address_of_client(request))
        except OnlyTheOperator as error:
            raise Refusal(409, "operator_needed", f"{error} {self.whom_to_ask}") from None
        return self.storefront.verdicts(queued, _VERDICTS_SHOWN)


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


Here = Annotated[Site, Depends(_site)]
