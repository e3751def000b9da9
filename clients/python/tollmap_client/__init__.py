"""Ask a tollmap server which paid API an agent should call.

>>> plan = Client("http://127.0.0.1:8000").resolve("weather forecast", max_cost=5000, include_external=True)
"""

from tollmap_client.clients import AsyncClient, Client
from tollmap_client.constraints import Constraints
from tollmap_client.errors import (
    BadReply,
    InputError,
    InvalidIntent,
    NoProof,
    RateLimited,
    Refused,
    TollmapError,
    Unauthorized,
    Unreachable,
)
from tollmap_client.guarding import guard
from tollmap_client.models import Candidate, Changes, Dossier, Plan, Verdict

__all__ = [
    "AsyncClient",
    "BadReply",
    "Candidate",
    "Changes",
    "Client",
    "Constraints",
    "Dossier",
    "InputError",
    "InvalidIntent",
    "NoProof",
    "Plan",
    "RateLimited",
    "Refused",
    "TollmapError",
    "Unauthorized",
    "Unreachable",
    "Verdict",
    "guard",
]
