"""The one error that bad input raises."""


class InputError(ValueError):
    """The input cannot be evaluated. The message says what is wrong, where, and what to do."""

    __module__ = "howsure"


class Unregistered(InputError):
    """A plan has no registration to go by, or its log does not verify."""
