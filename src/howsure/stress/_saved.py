"""The stress runs that a report includes."""

from howsure._engine.record.base import Record
from howsure.stress._results import Stress


class StressPart(Record):
    stress: tuple[Stress, ...] = ()
