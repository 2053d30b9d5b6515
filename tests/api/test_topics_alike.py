"""The topics refuse what `estimate` and `compare` refuse."""

import pytest

import howsure as hs

Y, PRED, SITE = [1, 0] * 20, [1, 1, 0, 0] * 10, ["a"] * 20 + ["b"] * 20


@pytest.mark.parametrize("idle", [{"greater_is_better": False}, {"bounds": (0, 5)}])
@pytest.mark.parametrize(
    "call",
    [
        lambda **o: hs.estimate("accuracy", Y, PRED, **o),
        lambda **o: hs.slices.gaps("accuracy", Y, PRED, SITE, **o),
        lambda **o: hs.slices.shift("accuracy", Y, PRED, SITE, **o),
        lambda **o: hs.process.compare("accuracy", Y, PRED, Y, **o),
        lambda **o: hs.stress.run(lambda t: [1] * len(t), SITE, Y, metric="accuracy", **o),
    ],
)
def test_a_direction_or_bounds_that_would_be_ignored(call, idle):
    with pytest.raises(hs.InputError, match="accuracy has its own direction and bounds"):
        call(**idle)


def test_a_margin_that_makes_any_two_detectors_equivalent():
    with pytest.raises(hs.InputError, match="spans the whole range of AUROC"):
        hs.abstention.compare_detectors(Y, PRED, Y, margin=2)


def test_true_is_no_count():
    with pytest.raises(hs.InputError, match="bins must be a whole number"):
        hs.calibration.assess(Y, [0.3, 0.6] * 20, bins=True)
