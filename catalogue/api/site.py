"""What every route is given."""

from dataclasses import dataclass
from ipaddress import ip_network
from typing import Annotated

from fastapi import Depends, Request

from catalogue.api.errors import Refusal
from catalogue.api.submissions import Submission, SubmissionQueue
from catalogue.intent.profile import Profile
from catalogue.model.address import ip_literal, is_loopback
from catalogue.replies import Verdicts
from catalogue.service import Catalogue

_FORWARDED = ("forwarded", "x-forwarded-for", "x-real-ip")


@dataclass(frozen=True)
class Site:
    """`profile` binds every plan. Unless `public_submissions` is set, only this machine may submit."""

    catalogue: Catalogue
    submissions: SubmissionQueue
    profile: Profile | None = None
    public_submissions: bool = False
    on_loopback: bool = True

    def takes_submissions(self, request: Request) -> bool:
        """A proxy on this machine, or a page that rebinds its name to loopback, still speaks for a stranger."""
        direct = not any(header in request.headers for header in _FORWARDED)
        return self.public_submissions or (self.on_loopback and direct and is_loopback(request.url.hostname or ""))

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
