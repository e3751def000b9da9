"""An agent's economic policy: what it may pay, to whom, and how much."""

import re
from typing import Annotated, Any, Generic, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from catalogue.base.clock import SECOND
from catalogue.base.wire import Strict
from catalogue.intent.values import (
    Asset,
    ChainAddress,
    Count,
    Name,
    NetworkId,
    Omittable,
    Pattern,
    PolicyAmount,
    ProviderPattern,
    Rate,
    Scheme,
    Several,
    Text,
)
from catalogue.model.address import UrlError, parse_address
from catalogue.model.payment.money import stablecoin
from catalogue.model.payment.proof import Assurance

Entry = TypeVar("Entry")


def _host(entry: Any) -> Any:
    if isinstance(entry, str) and re.fullmatch(r"0x[0-9a-fA-F]{40}", entry.strip()):
        raise ValueError("a merchant is a host; to limit who is paid, use allowedPayTo")
    origin = re.fullmatch(r"https?://([^/:]+)(:\d+)?/?", entry.strip(), re.I) if isinstance(entry, str) else None
    return origin[1] if origin else entry


def _resource(entry: str) -> str:
    """Spelt as targets are, so that a block is not missed over a default port or an escape."""
    url = entry.removesuffix("*")
    star = "*" if entry.endswith("*") else ""
    if star and (not url or (url.startswith(("https://", "http://")) and url.count("/") == 2)):
        return entry
    try:
        return parse_address(url).url.lower() + star
    except UrlError as error:
        raise ValueError(f"the URL {error}") from None


Merchant = Annotated[ProviderPattern, BeforeValidator(_host)]
ResourcePattern = Annotated[Pattern, AfterValidator(_resource)]
Facilitator = Annotated[Pattern, AfterValidator(lambda entry: entry.rstrip("/"))]


class Lists(Strict, Generic[Entry]):
    allow: Omittable[Several[Entry]] = None
    block: Omittable[Several[Entry]] = None


class PolicyAsset(Strict):
    network: NetworkId
    address: Asset
    decimals: int = Field(ge=0, le=77)
    symbol: Omittable[Text] = None

    @model_validator(mode="after")
    def _has_its_real_decimals(self) -> Self:
        if (coin := stablecoin(self.network, self.address)) and coin.decimals != self.decimals:
            raise ValueError(f"{coin.symbol} on {self.network} has {coin.decimals} decimals, not {self.decimals}")
        return self


def _one_unit(assets: list[PolicyAsset]) -> list[PolicyAsset]:
    if len({(asset.network, asset.address) for asset in assets}) > 1:
        coins = [stablecoin(asset.network, asset.address) for asset in assets]
        if None in coins or len({asset.decimals for asset in assets}) > 1:
            raise ValueError(
                "a policy's amounts have one unit: list a single asset, or only known dollar stablecoins "
                "with equal decimals, and give any other asset a profile of its own"
            )
    return assets


class Windows(Strict):
    hourly: Omittable[PolicyAmount] = None
    daily: Omittable[PolicyAmount] = None
    session: Omittable[PolicyAmount] = None

    @property
    def amounts(self) -> dict[str, int]:
        stated = {"hourly": self.hourly, "daily": self.daily, "session": self.session}
        return {window: amount for window, amount in stated.items() if amount is not None}


class Budgets(Windows):
    """Each `per...` budget applies to every merchant, resource, provider, tool or category by itself."""

    per_merchant: Windows = Windows()
    per_resource: Windows = Windows()
    per_provider: Windows = Windows()
    per_tool: Windows = Windows()
    per_category: Windows = Windows()

    @property
    def scopes(self) -> dict[str, Windows]:
        parts = ("merchant", "resource", "provider", "tool", "category")
        return {"agent": self} | {part: getattr(self, f"per_{part}") for part in parts}

    @property
    def amounts_in_every_scope(self) -> list[int]:
        return [amount for windows in self.scopes.values() for amount in windows.amounts.values()]


class Batch(Strict):
    """No channel is ever opened, so these always hold."""

    max_deposit: Omittable[PolicyAmount] = None
    max_idle_channel_balance: Omittable[PolicyAmount] = None


class MinHealth(Strict):
    success_rate: Omittable[Rate] = None
    failure_rate: Omittable[Rate] = None
    latency_ms: Omittable[Count] = None

    @property
    def least_success_rate(self) -> float | None:
        """The stricter of the two rates, as a rate of success."""
        if self.failure_rate is None:
            return self.success_rate
        return max(self.success_rate or 0.0, round(1 - self.failure_rate, 12))


class Policy(Strict):
    id: Text = "default"
    agent_id: Text = "default"
    networks: Several[NetworkId]
    assets: Annotated[Several[PolicyAsset], AfterValidator(_one_unit)]
    schemes: Several[Scheme]

    max_per_request: Omittable[PolicyAmount] = None
    max_authorized_amount: Omittable[PolicyAmount] = None
    max_actual_settlement: Omittable[PolicyAmount] = None
    budgets: Budgets = Budgets()

    merchants: Lists[Merchant] = Lists[Merchant]()
    resources: Lists[ResourcePattern] = Lists[ResourcePattern]()
    providers: Lists[ProviderPattern] = Lists[ProviderPattern]()
    tools: Lists[Pattern] = Lists[Pattern]()
    categories: Lists[Name] = Lists[Name]()
    allowed_pay_to: Omittable[Several[ChainAddress]] = None
    facilitators: Annotated[
        Lists[Facilitator], BeforeValidator(lambda value: {"allow": value} if isinstance(value, list) else value)
    ] = Lists[Facilitator]()

    max_authorization_lifetime_seconds: Omittable[Count] = None
    max_payment_timeout_seconds: Omittable[Count] = None
    allow_permit2_approval: Omittable[bool] = None
    max_permit2_approval: Omittable[PolicyAmount] = None
    allow_unlimited_approval: bool = False
    batch: Batch = Batch()

    min_health: MinHealth = MinHealth()
    min_discovery_freshness_seconds: Omittable[Count] = None
    require_operational_facilitator: bool = False

    required_receipt_capabilities: Omittable[Several[Name]] = None
    require_receipt_version: Omittable[Count | Text] = None
    required_assurance: Omittable[Assurance] = None

    @property
    def requires_receipt(self) -> bool:
        return bool(self.required_receipt_capabilities) or self.require_receipt_version is not None

    @property
    def most_for_one_call(self) -> int | None:
        """The lowest ceiling. No call may cost more than a whole budget."""
        ceilings = [self.max_per_request, self.max_actual_settlement, *self.budgets.amounts_in_every_scope]
        return min((amount for amount in ceilings if amount is not None), default=None)

    @property
    def freshness_ms(self) -> int | None:
        seconds = self.min_discovery_freshness_seconds
        return None if seconds is None else seconds * SECOND
