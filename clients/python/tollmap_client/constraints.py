"""The keyword arguments of `resolve`.

`make docs` writes this file from the server's models, so do not edit it.
Each list of codes also takes any other string, since a newer server may have more of them.
"""

from collections.abc import Sequence
from typing import Literal, TypedDict


class Constraints(TypedDict, total=False):
    """Hard limits on what a plan may hold."""

    include_external: bool
    """Also consider what discovery found."""
    blocked_providers: Sequence[str]
    """Never these providers."""
    allowed_providers: Sequence[str]
    """Only these providers."""
    blocked_tools: Sequence[str]
    """Never these tools."""
    allowed_tools: Sequence[str]
    """Only these tools."""
    categories: Sequence[str]
    """Only these categories."""
    max_side_effects: Literal["none", "read", "write"] | str
    """At most none, read or write."""
    receipt_required: bool
    """Only those that give a receipt."""
    evidence_required: bool | Sequence[str]
    """Any kind, or every kind listed."""
    required_freshness_ms: int
    """Verified this lately."""
    max_latency_ms: int
    """The most that the observed p95 may be."""
    min_success_rate: float
    """From 0 to 1, over at least five samples."""
    delivered_within_ms: int
    """A paid call was delivered this lately."""
    require_stable_schema_for_ms: int
    """Schemas unchanged for this long."""
    max_breaking_changes_30d: int
    """At most this many."""
    networks: Sequence[str]
    """Pay only on these networks."""
    schemes: Sequence[Literal["exact", "upto", "batch-settlement"] | str]
    """Among exact, upto and batch-settlement."""
    asset: str
    """Pay only in the token at this address."""
    max_cost: int | str
    """Atomic units of `asset`, else of the policy's unit, else millionths of a dollar."""
    min_confidence: float
    """The least confidence for a match to be selected."""
