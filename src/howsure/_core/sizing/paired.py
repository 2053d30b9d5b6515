"""Rows, difference and power of a paired comparison: any two give the third."""

import math
from dataclasses import dataclass

from howsure._core.errors import InputError
from howsure._core.inference.interval import edge
from howsure._core.sizing.assumptions import (
    Grouping,
    checked_alpha,
    checked_grouping,
    checked_prevalence,
    counted_share,
    number,
    refuse_unused,
    resolve_metric,
    smallest_count,
)
from howsure._core.sizing.paired_tests import DeLong, McNemar, PairedT
from howsure._core.wording import counted, option, percent

USUAL_POWER = 0.8
# A standard deviation says nothing of a tail. By simulation, these are enough for lognormal errors.
_TAILS = {"brier": 4, "log_loss": 4, "mae": 4, "mse": 100}


@dataclass(frozen=True)
class _Study:
    """A test, the fewest units that it runs on, and the differences that its assumptions allow."""

    test: McNemar | PairedT | DeLong
    fewest_units: int
    lowest: float = -math.inf
    highest: float = math.inf
    limited_by: str = "sd"


def power(
    *,
    n: int | None = None,
    difference: float | None = None,
    power: float | None = None,
    metric: str = "accuracy",
    disagreement: float | None = None,
    sd: float | None = None,
    expected: float | None = None,
    prevalence: float | None = None,
    correlation: float | None = None,
    group_size: float = 1,
    icc: float | None = None,
    confidence_level: float = 0.95,
) -> float:
    """Plan a two-sided paired test: solve for rows, difference or power, whichever is left out.

    Given only one of `n` and `difference`, the power is 0.8. The test is

    - for a proportion, McNemar's score test, which for a difference d and a disagreement ψ needs
      `(z √ψ + z_power √(ψ - d²))² / d²` rows (Connor, Biometrics 43, 1987, 207-211);
    - for a mean, the paired t test, by the noncentral t distribution. The variance of a loss is
      raised by `4 / √n` of itself for its tail, and that of `mse` by `100 / √n`. For squared errors
      that are known to be light in the tail, `mean` asks for far fewer rows;
    - for AUC, the padded DeLong test (after DeLong, DeLong and Clarke-Pearson, Biometrics 44,
      1988, 837-845), for scores that are normal with one spread in both classes.

    Groups multiply the variance by `1 + (group_size - 1) icc`, and leave one degree of freedom
    less than their number (for AUC, those of the rarer class). A mean, grouped or not, is given
    half its degrees of freedom, to pay for the correction for skewness that `compare_means` makes.
    The power is averaged over how many groups, or for AUC rows, happen to be of each class.

    Args:
        n: The rows in the test set.
        difference: The true difference, model minus baseline: 0.02 for 2 points.
        power: The chance that the test finds the difference.
        metric: A name that `sample_size` takes.
        disagreement: For a proportion, the share of its rows on which only one system is right.
        sd: The standard deviation of the rows' differences. Giving it implies a mean.
        expected: For AUC, that of the baseline.
        prevalence: The share of positive rows, for AUC and for the rates of one class.
        correlation: For AUC, the rank correlation of the two systems' scores within a class.
        group_size: The rows in a group. Rows are then solved for in whole groups.
        icc: The correlation between the differences on two rows of one group. Groups need it.
        confidence_level: One minus the level of the test.

    Returns:
        The fewest rows (an `int`), the smallest detectable gain, or the power.

    Raises:
        InputError: If an assumption is missing, impossible or irrelevant to the metric, or if
            no possible difference reaches the power.

    >>> import howsure as hs
    >>> hs.power(difference=0.06, disagreement=0.10)
    216
    >>> round(hs.power(n=100, difference=0.06, disagreement=0.10), 2)
    0.47
    >>> round(hs.power(n=1000, disagreement=0.10), 3)
    0.028
    """
    _check_one_is_left_out(n, difference, power)
    metric, family = resolve_metric(metric, sd)
    alpha = checked_alpha(confidence_level)
    grouping = checked_grouping(group_size, icc)
    if family == "proportion":
        refuse_unused(metric, sd=sd, correlation=correlation)
        study = _proportions(disagreement, counted_share(metric, prevalence), grouping, alpha)
        refuse_unused(metric, expected=expected)
    elif family == "mean":
        refuse_unused(
            metric, disagreement=disagreement, prevalence=prevalence, correlation=correlation
        )
        spread = number("sd", sd, "the standard deviation of the rows' differences", 0)
        study = _Study(PairedT(spread, grouping, alpha, _TAILS.get(metric, 0)), fewest_units=2)
    else:
        refuse_unused(metric, sd=sd, disagreement=disagreement)
        study = _aucs(expected, prevalence, correlation, grouping, alpha)

    if n is not None and difference is not None:
        return study.test.power(_checked_difference(study, difference), _checked_units(study, n))
    meaning = "the chance of finding the difference"
    wanted = number("power", USUAL_POWER if power is None else power, meaning, alpha, 1)
    if n is None:
        return _rows_needed(study, _checked_difference(study, difference), wanted)
    return _smallest_difference(study, _checked_units(study, n), wanted)


def _check_one_is_left_out(n: int | None, difference: float | None, power: float | None) -> None:
    if n is None and difference is None:
        raise InputError(
            f"Give {option('difference')} to learn the rows needed, {option('n')} to learn the "
            "smallest detectable difference, or both to learn the power."
        )
    if None not in (n, difference, power):
        raise InputError(
            f"{option('n')}, {option('difference')} and {option('power')} are all given. "
            "Leave out the one that you want to know."
        )


def _proportions(
    disagreement: float | None, share: float, grouping: Grouping, alpha: float
) -> _Study:
    meaning = (
        "the share of rows on which one system is right and the other is wrong (at most the sum "
        "of their error rates)"
    )
    apart = number("disagreement", disagreement, meaning, 0, 1, ends="(]")
    test = McNemar(apart, share, grouping, alpha)
    return _Study(test, grouping.fewest_units(share), -apart, apart, limited_by="disagreement")


def _aucs(
    expected: float | None,
    prevalence: float | None,
    correlation: float | None,
    grouping: Grouping,
    alpha: float,
) -> _Study:
    baseline = number("expected", expected, "the AUC that you expect of the baseline", 0, 1)
    share = checked_prevalence(prevalence)
    meaning = "the rank correlation of the two systems' scores within a class (0 is cautious)"
    ranks = number("correlation", correlation, meaning, -1, 1)
    # Ranks survive any rescaling of the scores; this is the normal correlation that gives them.
    test = DeLong(baseline, share, 2 * math.sin(math.pi * ranks / 6), grouping, alpha)
    fewest = grouping.fewest_units(min(share, 1 - share))
    return _Study(test, fewest, -baseline, 1 - baseline, limited_by="expected")


def _checked_difference(study: _Study, difference: float | None) -> float:
    given = number("difference", difference, "the model's value minus the baseline's", -math.inf)
    possible = min(max(given, study.lowest), study.highest)
    if not math.isclose(given, possible):
        raise InputError(
            f"A difference of {given:g} is impossible: with this {option(study.limited_by)}, it "
            f"lies between {study.lowest:g} and {study.highest:g}. Change one of the two."
        )
    if given == 0:
        raise InputError(
            f"No test detects a difference of 0. Give as {option('difference')} the smallest one "
            "that would matter."
        )
    return possible


def _checked_units(study: _Study, n: int) -> float:
    grouping = study.test.grouping
    rows = number("n", n, "the number of rows", 0, 1e15)
    if not rows.is_integer():
        raise InputError(f"{option('n')} counts rows, so it must be a whole number, not {rows:g}.")
    fewest = grouping.rows(study.fewest_units)
    if rows < fewest:
        why = ", to have two groups to compare" if grouping.is_grouped else ""
        raise InputError(f"The test needs {option('n')} of at least {fewest:,}{why}.")
    return rows / grouping.size


def _rows_needed(study: _Study, difference: float, wanted: float) -> int:
    units = smallest_count(
        lambda units: study.test.power(difference, units) >= wanted,
        study.fewest_units,
        remedy=f"Ask for a larger {option('difference')}.",
    )
    return study.test.grouping.rows(units)


def _smallest_difference(study: _Study, units: float, wanted: float) -> float:
    def is_detected(difference: float) -> bool:
        return study.test.power(difference, units) >= wanted

    largest = study.highest
    if isinstance(study.test, PairedT):
        largest = study.test.sd
        while not is_detected(largest):
            largest *= 2
    if not is_detected(largest):
        rows = counted(round(units * study.test.grouping.size), "row")
        raise InputError(
            f"With {rows}, not even the largest gain that this {option(study.limited_by)} allows "
            f"({largest:g}) is detected {percent(wanted)} of the time. Raise {option('n')}, or "
            f"give {option('difference')} in its place to learn the rows needed."
        )
    return edge(is_detected, largest, 0)
