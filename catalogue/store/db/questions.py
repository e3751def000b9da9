"""What the language model was asked and what it chose. A question is kept only as a hash."""

from sqlalchemy import Connection, delete, func, select, update

from catalogue.base.clock import DAY
from catalogue.store.db.tables import questions

_KEPT_MS = 7 * DAY


def answer_to(connection: Connection, key: str, now: int) -> int | None:
    """The first answer, so that a plan and the purchase after it agree."""
    answered = select(questions.c.choice).where(questions.c.key == key, questions.c.choice.is_not(None))
    choice: int | None = connection.scalar(answered.where(questions.c.at > now - _KEPT_MS).order_by(questions.c.id))
    return choice


def begin(connection: Connection, key: str, now: int, most_a_day: int) -> int | None:
    """The question's number, or None if the last 24 hours have had the most."""
    connection.execute(delete(questions).where(questions.c.at <= now - _KEPT_MS))
    asked = connection.execute(select(func.count()).where(questions.c.at.between(now - DAY + 1, now + DAY)))
    if asked.scalar_one() >= most_a_day:
        return None
    return int(connection.execute(questions.insert().values(key=key, at=now).returning(questions.c.id)).scalar_one())


def finish(connection: Connection, number: int, choice: int) -> None:
    connection.execute(update(questions).where(questions.c.id == number).values(choice=choice))
