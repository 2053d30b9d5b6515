"""Which rows are worth a label, and what do a few labels and a cheap judge say together?"""

from howsure.labels._assisted_arrays import assisted_compare, assisted_mean
from howsure.labels._drawn import Sample
from howsure.labels._sample import sample

__all__ = ["Sample", "assisted_compare", "assisted_mean", "sample"]
