"""Plan which paid API an agent should call.

>>> plan = tollmap.connect("tollmap.db").resolve("weather forecast", max_cost=5000, include_external=True)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from catalogue.errors import InputError, TollmapError
    from catalogue.history.dossier import Dossier
    from catalogue.resolve.intent import InvalidIntent
    from catalogue.resolve.plan import Candidate, Plan
    from catalogue.verdicts import Verdict
    from tollmap.client import Client, connect

__all__ = [
    "Candidate",
    "Client",
    "Dossier",
    "InputError",
    "InvalidIntent",
    "Plan",
    "TollmapError",
    "Verdict",
    "connect",
]

_HOMES = {
    "catalogue.errors": ("InputError", "TollmapError"),
    "catalogue.history.dossier": ("Dossier",),
    "catalogue.resolve.intent": ("InvalidIntent",),
    "catalogue.resolve.plan": ("Candidate", "Plan"),
    "catalogue.verdicts": ("Verdict",),
    "tollmap.client": ("Client", "connect"),
}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that the command line starts quickly."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'tollmap' has no attribute {name!r}")
