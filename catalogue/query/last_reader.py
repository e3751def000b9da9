"""The operator's language model, with its answers kept and its use bounded."""

import hashlib
import logging
import threading
from collections.abc import Sequence

from catalogue.base import limits
from catalogue.base.clock import Clock
from catalogue.base.jsontext import Json, dump
from catalogue.resolve.second_opinion import Unread
from catalogue.search.language_model import LanguageModel, NoAnswer, NoChoice
from catalogue.store.db import questions
from catalogue.store.db.database import Database, StoreError

log = logging.getLogger(__name__)

# After a failure, plans do not wait for the model again for this long.
_PAUSE_MS = 30_000
_UNRECORDED = "was not asked, because the catalogue cannot record its use"


class LastReader:
    """Answers and the day's count are in the catalogue, so every process that uses it shares them."""

    def __init__(self, model: LanguageModel, database: Database, clock: Clock) -> None:
        self._model, self._database, self._clock = model, database, clock
        self._failure: tuple[int, NoAnswer] | None = None
        self._places = threading.Semaphore(limits.LLM_QUESTIONS_AT_ONCE)

    def pick(self, need: str, texts: Sequence[str], *, may_ask: bool, is_away: bool) -> str | None:
        """The text whose API does the job, if any. Without `may_ask`, only an answer that is kept is given.

        A store that `is_away` is not waited for.
        """
        if is_away:
            raise Unread(_UNRECORDED)
        question = self._model.question(need, texts)
        key = hashlib.sha256(dump(question).encode()).hexdigest()
        try:
            with self._database.read() as connection:
                choice = questions.answer_to(connection, key, self._clock())
            if choice is None:
                choice = self._ask(question, key, len(texts), may_ask)
        except StoreError:
            raise Unread(_UNRECORDED) from None
        return texts[choice - 1] if choice else None

    def _ask(self, question: Json, key: str, count: int, may_ask: bool) -> int:
        if not may_ask:
            raise Unread("is asked only for this server's operator and for holders of its tokens")
        if (failure := self._failure) and 0 <= self._clock() - failure[0] < _PAUSE_MS:
            raise Unread(f"{failure[1]} a moment ago")
        if not self._places.acquire(blocking=False):
            raise Unread("is busy with other plans")
        try:
            return self._ask_within_the_limit(question, key, count)
        except NoChoice as failed:
            raise Unread(str(failed)) from None
        except NoAnswer as failed:
            log.warning("The language model %s.", failed)
            self._failure = self._clock(), failed
            raise Unread(str(failed)) from None
        finally:
            self._places.release()

    def _ask_within_the_limit(self, question: Json, key: str, count: int) -> int:
        """A question is counted before it is sent, since one that fails may be billed too."""
        with self._database.write() as connection:
            number = questions.begin(connection, key, self._clock(), self._model.daily)
        if number is None:
            raise Unread(f"has had its {self._model.daily:,} questions for the day")
        choice = self._model.choice(question, count)
        with self._database.write() as connection:
            questions.finish(connection, number, choice)
        return choice
