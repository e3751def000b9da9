"""Failures that are reported to the user as a message, never as a traceback."""


class TollmapError(Exception):
    """The base of every error that tollmap raises: the job could not run."""


class InputError(TollmapError):
    """A mistake in the call or in a user's file. The message says where it is and how to fix it."""
