"""Telling an argument that was given from one that was left at its default."""


def is_given(value: object) -> bool:
    """It may be a data frame, which has no truth value and cannot be compared."""
    is_empty = isinstance(value, list | tuple | dict) and not value
    return value is not None and value is not False and not is_empty
