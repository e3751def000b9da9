"""Whether a match's URL fixes a subject that the caller did not ask about, by itself or beside its siblings."""

from collections import defaultdict
from collections.abc import Iterable

from catalogue.intent.intent import Intent
from catalogue.model.call.fixed_arguments import FixedArgument, telling_names
from catalogue.model.capability import Capability
from catalogue.resolve.stream import Hit
from catalogue.search.judged import disclaimed, is_denied
from catalogue.search.names import is_city, is_named, is_subject, names_a_rival, rules_out, without_subjects

# A word that is no known name may be another word for the job, unless this many siblings differ from it there.
_SIBLINGS_FOR_ANY_WORD = 3


class Subjects:
    """For one query. Siblings are routes of one host that say the same, apart from the subjects that they name."""

    def __init__(self, query: Intent) -> None:
        self._query = query
        self._asked = f"{query.need} {query.input or ''}"
        self._on_host: dict[str, list[Capability]] = defaultdict(list)
        self._is_unmet: dict[int, bool] = {}

    def meet(self, hits: Iterable[Hit]) -> None:
        """Notes who may be siblings, whether or not they pass the gates."""
        for hit in hits:
            self._on_host[hit.capability.host].append(hit.capability)

    def fixed_by_name(self, hit: Hit) -> FixedArgument | None:
        """A word of its path that tells it from its siblings, as in `/solana/gas`, or that is plainly a subject."""
        names = self._telling_names(hit) + list(filter(self._is_plain_subject, hit.capability.url.split("/")[3:]))
        return FixedArgument(names[0]) if names else None

    def is_unmet(self, hit: Hit) -> bool:
        if hit.target_id not in self._is_unmet:
            own = hit.capability.unmet_fixed_arguments(self._query.need, self._query.input)
            need, description = self._query.need, hit.capability.description
            is_disclaimed = rules_out(disclaimed(description), need) or is_denied(need, description)
            self._is_unmet[hit.target_id] = bool(own) or is_disclaimed or self._is_for_another(hit)
        return self._is_unmet[hit.target_id]

    def _telling_names(self, hit: Hit) -> list[str]:
        capability = hit.capability
        copies = [copy.capability.url for copy in hit.copies if copy.capability.host == capability.host]
        crowded = telling_names(capability.url, copies)
        names = [name for name, count in crowded.most_common(1) if count >= _SIBLINGS_FOR_ANY_WORD]
        if not any(map(is_subject, capability.url.split("/"))):
            return names
        said = without_subjects(capability.description)
        alike = [other.url for other in self._on_host[capability.host] if without_subjects(other.description) == said]
        return names + list(filter(is_subject, telling_names(capability.url, alike)))

    def _is_plain_subject(self, word: str) -> bool:
        """A chain or a currency may only say how the API is paid, unless the need asks about another one."""
        return is_city(word) or (names_a_rival(word, self._asked) and not is_named(word, self._asked))

    def _is_for_another(self, hit: Hit) -> bool:
        if (fixed := self.fixed_by_name(hit)) is None:
            return False
        is_asked_for = fixed.is_named_in(self._asked) or is_named(fixed.value, self._asked)
        return names_a_rival(fixed.value, self._asked) or not is_asked_for
