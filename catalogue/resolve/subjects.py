"""Whether a match's URL fixes a subject that the caller did not ask about, by itself or beside its siblings."""

from collections import defaultdict
from collections.abc import Iterable

from catalogue.intent.intent import Query
from catalogue.model.call.fixed_arguments import FixedArgument, telling_names
from catalogue.resolve.stream import Hit
from catalogue.search.names import is_named, is_subject, names_a_rival

# A word that is no known name may be another word for the job, unless this many siblings differ from it there.
_SIBLINGS_FOR_ANY_WORD = 3


class Subjects:
    """For one query. Siblings are routes of one host that say the same."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self._urls: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._is_unmet: dict[int, bool] = {}

    def meet(self, hits: Iterable[Hit]) -> None:
        """Notes who may be siblings, whether or not they pass the gates."""
        for hit in hits:
            self._urls[hit.capability.host, hit.capability.description].append(hit.capability.url)

    def fixed_by_siblings(self, hit: Hit) -> FixedArgument | None:
        """The one name that tells it from them, as a chain does in `/solana/gas`."""
        capability = hit.capability
        copies = [copy.capability.url for copy in hit.copies if copy.capability.host == capability.host]
        crowded = telling_names(capability.url, copies)
        names = [name for name, count in crowded.most_common(1) if count >= _SIBLINGS_FOR_ANY_WORD]
        alike = self._urls.get((capability.host, capability.description), [])
        names += filter(is_subject, telling_names(capability.url, alike))
        return FixedArgument(names[0]) if names else None

    def is_unmet(self, hit: Hit) -> bool:
        if hit.target_id not in self._is_unmet:
            own = hit.capability.unmet_fixed_arguments(self._query.need, self._query.input)
            self._is_unmet[hit.target_id] = bool(own) or self._is_for_another(hit)
        return self._is_unmet[hit.target_id]

    def _is_for_another(self, hit: Hit) -> bool:
        if (fixed := self.fixed_by_siblings(hit)) is None:
            return False
        asked = f"{self._query.need} {self._query.input or ''}"
        return names_a_rival(fixed.value, asked) or not (fixed.is_named_in(asked) or is_named(fixed.value, asked))
