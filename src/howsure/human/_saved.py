"""The studies that a report includes."""

from howsure._engine.record.base import Record
from howsure.human._study import Study


class StudiesPart(Record):
    studies: tuple[Study, ...] = ()
