"""The allowance of work for comparing two schemas, which every part of the comparison draws on."""

# A step is about a microsecond.
_STEPS = 400_000
_CHARACTERS_IN_A_STEP = 20


class TooIntricate(Exception):
    """The error for a comparison that has used up its steps."""


class Work:
    """The steps that one comparison has left. Whatever loops over a merchant's data spends from it."""

    def __init__(self) -> None:
        self._steps_left = _STEPS

    def spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise TooIntricate

    def spend_on(self, text: str) -> str:
        """Pays for making or reading a text, and gives it back."""
        self.spend(5 + len(text) // _CHARACTERS_IN_A_STEP)
        return text
