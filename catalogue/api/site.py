"""What every route is given."""

from dataclasses import dataclass
from ipaddress import ip_network
from typing import Annotated

from fastapi import Depends, Request

from catalogue.api.errors import Refusal
from catalogue.api.submissions import Submission, SubmissionQueue
from catalogue.intent.intent import Intent
from catalogue.model.address import ip_literal, is_loopback
from catalogue.model.plan import Plan
from catalogue.planning import Planner
from catalogue.replies import Verdicts
from catalogue.service import Catalogue

_FORWARDED = ("forwarded", "x-forwarded-for", "x-real-ip")


@dataclass(frozen=True)
class Site:
    """One server's catalogue, planner and submissions. Without `public_submissions`, only its machine may submit."""

    catalogue: Catalogue
    planner: Planner
    submissions: SubmissionQueue
    public_submissions: bool = False
    on_loopback: bool = True

    def is_from_this_machine(self, request: Request) -> bool:
        """A proxy on this machine, or a page that rebinds its name to loopback, still speaks for a stranger."""
        is_forwarded = any(header in request.headers for header in _FORWARDED)
        return self.on_loopback and not is_forwarded and is_loopback(request.url.hostname or "")

    def plan(self, intent: Intent, request: Request) -> Plan:
        return self.planner.plan(intent, for_stranger=not self.is_from_this_machine(request))

    def takes_submissions(self, request: Request) -> bool:
        return self.public_submissions or self.is_from_this_machine(request)

    def submit(self, submission: Submission, request: Request) -> Verdicts:
        if not self.takes_submissions(request):
            raise Refusal(403, "submissions_disabled", "This server's operator has not enabled submissions.")
        origin = request.headers.get("origin")
        if origin and origin.partition("://")[2] != request.headers.get("host"):
            raise Refusal(403, "cross_site", "Another site's page may not submit here.")
        return self.submissions.submit(submission, _client(request))


def _client(request: Request) -> str:
    """One IPv6 user has a whole /64."""
    ip = ip_literal(request.client.host if request.client else "")
    return str(ip_network((ip, 64), strict=False) if ip and ip.version == 6 and not ip.ipv4_mapped else ip)


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


Here = Annotated[Site, Depends(_site)]
