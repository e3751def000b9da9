"""The one shape of every error that the API gives."""

from pydantic import Field

from catalogue.base.wire import Fault, Reply


class Problem(Reply):
    error: str = Field(examples=["invalid_intent"])
    message: str
    fields: list[Fault] = Field(default_factory=list)
