"""The agent's policy, applied to a run as if it were an `exact` purchase from the service's origin."""

import sys
from collections.abc import Iterable

from buyer.client.holder import Holder
from buyer.client.ledger import Charge
from buyer.errors import BuyError, Stop
from buyer.mandates.mandate import Mandate
from buyer.mandates.registry import Service
from buyer.mandates.summaries import atomic_tokens
from catalogue.intent.compose import compose, narrowed
from catalogue.intent.constraints import Constraints
from catalogue.intent.from_policy import as_constraints
from catalogue.model.address import parse_address, provider_of
from catalogue.model.capability import Capability
from catalogue.model.payment.terms import Option


def allowed_charge(holder: Holder, service: Service, mandate: Mandate, amount: int, paid: Iterable[str] = ()) -> Charge:
    """Every contract of the mandate, and everyone who would be `paid`, must pass. Rules on health or receipts deny."""
    address = parse_address(service.origin)
    # A service is never probed, so the default limit on age is lifted. A policy's own limit still denies.
    any_age = Constraints().reaching_external().model_copy(update={"required_freshness_ms": sys.maxsize})
    gates, domain = compose(any_age, holder.profile).gates, provider_of(address.host)
    for payee in {*mandate.terms.contracts, *paid}:
        option = Option("exact", mandate.network, mandate.token, payee, amount, timeout_seconds=0, uses_permit2=False)
        capability = Capability(
            target_id=0,
            tool_id=mandate.terms.key.lower(),
            method="POST",
            url=address.url,
            host=address.host,
            domain=domain,
            provider=domain,
            options=(option,),
            accepts_json="[]",
            observed_at=0,
            category=service.category,
        )
        holder.route_through(gates, capability)
    for asset in holder.profile.policy.assets:
        if (asset.network, asset.address) == (mandate.network, mandate.token) and asset.decimals != mandate.decimals:
            raise BuyError(Stop.POLICY_REJECTED, f"The token has {mandate.decimals} decimals, unlike the policy's.")
    return Charge.of(capability, 0)


def policy_warnings(holder: Holder, mandate: Mandate) -> list[str]:
    """What the mandate allows and the policy will refuse. A rule that refuses every amount has already stopped it."""
    ceiling = narrowed(as_constraints(holder.profile.policy), holder.profile.intent_defaults).max_cost
    if ceiling is None or ceiling >= mandate.largest_run:
        return []
    return [
        f"WARNING: Your policy will refuse every charge above {atomic_tokens(mandate, ceiling)}, and this mandate "
        f"is for up to {atomic_tokens(mandate, mandate.largest_run)} a run. To pay that, raise the profile's "
        "limit for one payment or its lowest budget"
    ]
