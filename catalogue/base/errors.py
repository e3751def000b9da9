"""Failures that are reported to the user as a message, never as a traceback."""


class TollmapError(Exception):
    """The job could not run."""


class InputError(TollmapError):
    """The call or a user's file is wrong. The message says where and how to fix it."""
