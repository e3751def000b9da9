"""The owner's list of services that may ask for a mandate."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator
from x402.mechanisms.evm.constants import PERMIT2_ADDRESS

from buyer.errors import BuyError, BuyErrorCode
from buyer.mandates.wire import EvmAddress, MandateTerms, ServiceId, Wire
from catalogue.base import limits
from catalogue.base.errors import InputError
from catalogue.base.userfiles import read_document
from catalogue.base.wire import faults
from catalogue.intent.values import Name, NetworkId, Several
from catalogue.model.address import UrlError, is_loopback, parse_address


def _origin(text: str) -> str:
    address = parse_address(text.strip())
    if address.url.removesuffix("/") != address.origin:
        raise ValueError(f"must be an origin with no path, such as {address.origin}")
    if address.origin.startswith("http://") and not is_loopback(address.host):
        raise ValueError("must be https://")
    return address.origin


class RegisteredService(Wire):
    id: Annotated[ServiceId, BeforeValidator(lambda name: name.strip().lower() if isinstance(name, str) else name)]
    origin: Annotated[str, AfterValidator(_origin)]
    network: NetworkId
    token: EvmAddress
    contracts: Several[EvmAddress] = Field(min_length=1)
    merchant_charges: bool = False
    category: Name | None = None

    def require_standing(self, terms: MandateTerms, *, charging: bool) -> None:
        """Checked at every run, so that a narrower registry also binds mandates already approved."""
        if strangers := [contract for contract in terms.contracts if contract not in self.contracts]:
            raise BuyError(BuyErrorCode.CONTRACT_NOT_REGISTERED, f"{strangers[0]} is not registered to {self.id}.")
        if charging and not (self.merchant_charges and terms.merchant_charges):
            raise BuyError(BuyErrorCode.MERCHANT_CHARGES_NOT_ALLOWED, f"{self.id} may not charge later.")


class Registry(Wire):
    service: Several[RegisteredService]

    @model_validator(mode="after")
    def _is_unambiguous(self) -> Self:
        for names in ([service.id for service in self.service], [service.origin for service in self.service]):
            if len(set(names)) < len(names):
                raise ValueError("two services have the same id or origin")
        holders = {PERMIT2_ADDRESS.lower(), *(service.token for service in self.service)}
        for service in self.service:
            if not holders.isdisjoint(service.contracts):
                raise ValueError(f"{service.id} lists a token or Permit2 as a contract, which would hand it the wallet")
        return self

    def at(self, url: str) -> RegisteredService:
        try:
            origin = parse_address(url).origin
        except UrlError as error:
            raise InputError(f"The intent's URL {error}") from None
        if found := next((service for service in self.service if service.origin == origin), None):
            return found
        raise BuyError(BuyErrorCode.INTENT_SERVICE_MISMATCH, f"No service in the registry has the origin {origin}.")

    def called(self, name: str) -> RegisteredService:
        if found := next((service for service in self.service if service.id == name), None):
            return found
        raise BuyError(BuyErrorCode.CONTRACT_NOT_REGISTERED, f"{name} is no longer in the registry.")


def load_registry(path: Path) -> Registry:
    try:
        return Registry.model_validate(read_document(path, limits.INTENT_BYTES))
    except ValidationError as error:
        raise InputError("\n".join(f"{path}: {fault}" for fault in faults(error, Registry))) from None
