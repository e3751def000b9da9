"""What the declaration of a constraint holds, beside its type and its description."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from catalogue.gates.gates import Gates

if TYPE_CHECKING:
    from catalogue.intent.profile import Policy


@dataclass(frozen=True)
class Flag:
    """How a constraint is written on the command line.

    `takes` is `bool` for a switch, `list` for words that are repeated or joined by commas, or else the value's type.
    `names` default to the constraint's own name, and `help` to its description.
    """

    takes: type
    metavar: str | None = None
    names: Sequence[str] = ()
    help: str | None = None


@dataclass(frozen=True)
class Declared:
    """How a constraint behaves. Composition, the gates and the command line all read it from here."""

    # The gates that a value sets.
    gate: Callable[[Any], Gates]
    # One value that allows no more than either of two.
    narrow: Callable[[Any, Any], Any]
    flags: Sequence[Flag]
    # The value that a policy implies, if it can.
    of_policy: Callable[["Policy"], Any] | None = None
    # The value that holds when nobody states one. None sets no gate.
    if_absent: Any = None
