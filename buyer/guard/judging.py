"""Whether the profile lets a client pay one option at the URL that it really called."""

import re

from buyer.client.consent import Consent
from buyer.client.context import BuyerContext
from buyer.client.matching import requoted
from buyer.client.orders import Order
from buyer.errors import BuyError, BuyErrorCode
from buyer.guard.wire import ReservationRequest
from buyer.proof import Proof
from catalogue.base import limits
from catalogue.base.jsontext import Json
from catalogue.gates.gates import DELIVERS
from catalogue.intent.compose import compose
from catalogue.intent.constraints import Constraints
from catalogue.model.address import UrlError, parse_address
from catalogue.model.capability import Capability
from catalogue.model.payment.proof import RECEIPT
from catalogue.model.payment.terms import Option
from catalogue.model.plan import GateCode
from catalogue.query.catalogue import Catalogue
from catalogue.resolve.offers import route_of
from crawler.admission.payment_options import option_fault

_ESCAPED_SLASH = re.compile("%2F|%5C", re.IGNORECASE)


def allowed(context: BuyerContext, catalogue: Catalogue, asked: ReservationRequest) -> tuple[Capability, Proof]:
    """The capability, with the chosen option as its only one, and the proof that the call must end with."""
    if fault := option_fault(asked.option):
        raise BuyError(BuyErrorCode.NOT_PAYABLE, f"option{fault[0]} {fault[1]}", ["option"])
    url, listed = _listed_at(catalogue, asked)
    gates, constraints = compose(Constraints().reaching_external(), context.profile)
    for capability in listed:  # where the URL may be a call of several, none of them may be ruled out
        context.route_through(gates + DELIVERS, capability.offering([asked.option]))
    capability, policy = listed[0].offering([asked.option]), context.profile.policy
    context.require_unblocked(url)
    context.networks.require_enabled(capability.options[0].network)
    _require_known_terms(context, listed[0], asked.option)
    proof = Proof.required(constraints, policy, capability.evidence)
    _require_obtainable(proof, is_readable=capability.options[0].network in context.networks.chains)
    return capability, proof


def _listed_at(catalogue: Catalogue, asked: ReservationRequest) -> tuple[str, list[Capability]]:
    """The URL as targets spell it, and the admitted routes that it is a call of."""
    try:
        address = parse_address(asked.url if len(asked.url) <= limits.URL_CHARS else asked.url.partition("?")[0])
    except UrlError as error:
        raise BuyError(BuyErrorCode.NO_MATCH, f"The URL {error}.", ["url"]) from None
    found = catalogue.routes_called_by(asked.method, address)
    # A merchant may decode a parameter that holds a slash, and so serve another route.
    if not found or (_ESCAPED_SLASH.search(address.path) and found[0].endpoint.address.parameters):
        said = f"No {asked.method} route that is admitted has that URL. `tollmap why URL` says more."
        raise BuyError(BuyErrorCode.NO_MATCH, said, ["url"])
    return address.url, found


def _require_known_terms(context: BuyerContext, listed: Capability, option: Json) -> None:
    """As for a requote, the price may differ from the catalogue's. Nobody is there to agree to anything more."""
    for known in sorted(listed.accepts, key=lambda stated: Option.of(stated).scheme != option["scheme"]):
        try:
            requoted(known, [option], listed.per_request_by_network)
        except BuyError:
            continue
        consent = Consent(context, Order(None, listed.tool_id, {}, Constraints()), route_of(known))
        if held := consent.held_for_the_owner(listed, option):
            said = " ".join(caution.message for caution in held)
            raise BuyError(BuyErrorCode.CHANGES_NOT_ACCEPTED, said, [caution.code.value for caution in held])
        return
    said = "The merchant asks for a payee, token or network that the catalogue has not seen."
    raise BuyError(BuyErrorCode.PAYMENT_REQUIREMENTS_CHANGED, said, ["payTo"])


def _require_obtainable(proof: Proof, *, is_readable: bool) -> None:
    if unseen := sorted(set(proof.evidence) - {RECEIPT}):
        said = f"The profile requires {unseen[0]}, which tollmap signs only for a call that it sends itself."
        raise BuyError(BuyErrorCode.POLICY_REJECTED, said, [GateCode.EVIDENCE_UNAVAILABLE])
    if proof != Proof() and not is_readable:
        said = "The profile requires proof, and the server has no --rpc for this network."
        raise BuyError(BuyErrorCode.POLICY_REJECTED, said, [GateCode.POLICY_UNVERIFIABLE])
