"""Plan which paid API an agent should call.

>>> plan = tollmap.connect("tollmap.db").resolve("weather forecast", max_cost=5000, include_external=True)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import catalogue as _catalogue  # noqa: F401  (it turns telemetry off before a host program can load the libraries)

if TYPE_CHECKING:
    from buyer.client.purchases import Purchase
    from buyer.errors import BuyError
    from catalogue.base.errors import InputError, TollmapError
    from catalogue.history.dossier import Dossier
    from catalogue.intent.intent import InvalidIntent
    from catalogue.model.plan import Candidate, Plan
    from catalogue.model.target.verdicts import Verdict
    from catalogue.search.language_model import LanguageModel
    from tollmap.async_client import AsyncClient, connect_async
    from tollmap.buying import Wallet
    from tollmap.client import Client, connect

__all__ = [
    "AsyncClient",
    "BuyError",
    "Candidate",
    "Client",
    "Dossier",
    "InputError",
    "InvalidIntent",
    "LanguageModel",
    "Plan",
    "Purchase",
    "TollmapError",
    "Verdict",
    "Wallet",
    "connect",
    "connect_async",
]

_HOMES = {
    "buyer.client.purchases": ("Purchase",),
    "buyer.errors": ("BuyError",),
    "tollmap.buying": ("Wallet",),
    "catalogue.base.errors": ("InputError", "TollmapError"),
    "catalogue.history.dossier": ("Dossier",),
    "catalogue.intent.intent": ("InvalidIntent",),
    "catalogue.model.plan": ("Candidate", "Plan"),
    "catalogue.model.target.verdicts": ("Verdict",),
    "catalogue.search.language_model": ("LanguageModel",),
    "tollmap.async_client": ("AsyncClient", "connect_async"),
    "tollmap.client": ("Client", "connect"),
}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that the command line starts quickly."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'tollmap' has no attribute {name!r}")
