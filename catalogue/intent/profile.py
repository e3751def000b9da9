"""A profile pairs a policy with default constraints."""

from pathlib import Path
from typing import Self

from pydantic import ValidationError, model_validator

from catalogue.base import limits
from catalogue.base.errors import InputError
from catalogue.base.userfiles import read_document
from catalogue.base.wire import Strict, faults
from catalogue.intent.constraints import Constraints
from catalogue.intent.policy import Policy
from catalogue.intent.values import (
    Omittable,
    PolicyAmount,
)


class Defaults(Constraints):
    max_cost: Omittable[PolicyAmount] = None


class Profile(Strict):
    """Standing limits. With only `intentDefaults` it binds plans and lists, and cannot buy."""

    policy: Omittable[Policy] = None
    intent_defaults: Defaults = Defaults()

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        if self.policy is None and "intent_defaults" not in self.model_fields_set:
            raise ValueError("needs a policy, or intentDefaults, or both")
        if self.policy and self.intent_defaults.asset not in (None, *(one.address for one in self.policy.assets)):
            raise ValueError("intentDefaults.asset is not among policy.assets, so nothing could ever be bought")
        return self


class SpendingProfile(Profile):
    """A profile that has a policy."""

    policy: Policy


def for_spending(profile: Profile | None) -> SpendingProfile:
    if profile is None or profile.policy is None:
        raise InputError("Spending needs a profile with a policy, which says what may be spent.")
    return SpendingProfile.model_construct(policy=profile.policy, intent_defaults=profile.intent_defaults)


def load_profile(path: Path) -> Profile:
    try:
        return Profile.model_validate(read_document(path, limits.INTENT_BYTES))
    except ValidationError as error:
        raise InputError("\n".join(f"{path}: {fault}" for fault in faults(error, Profile))) from None
