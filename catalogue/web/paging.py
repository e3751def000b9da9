"""Numbered pages of a list."""

from typing import Annotated, NamedTuple

from fastapi import Query

PageNumber = Annotated[int, Query(ge=1, le=10**6)]


class Pager(NamedTuple):
    number: int
    size: int
    total: int

    @classmethod
    def of(cls, asked: int, size: int, total: int) -> "Pager":
        """A page past the end is the last one."""
        return cls(min(asked, cls(1, size, total).last), size, total)

    @property
    def last(self) -> int:
        return max(1, -(-self.total // self.size))

    @property
    def start(self) -> int:
        return (self.number - 1) * self.size

    @property
    def end(self) -> int:
        return min(self.total, self.start + self.size)
