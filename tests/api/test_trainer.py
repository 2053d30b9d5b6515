"""What a Hugging Face Trainer hands to `compute_metrics`, against scikit-learn and seqeval."""

import math
import pickle

import numpy as np
import pytest
from scipy.special import expit, softmax
from seqeval.metrics import f1_score as entity_f1
from sklearn import metrics as sk

import howsure as hs

TAGS = dict(enumerate(["O", "B-PER", "I-PER", "B-LOC"]))


def classified(classes, shape=200, skill=1.5):
    random = np.random.default_rng(classes)
    labels = random.integers(classes, size=shape)
    logits = skill * np.eye(classes)[labels] + random.normal(size=(*labels.shape, classes))
    return logits.astype(np.float32), labels


@pytest.mark.parametrize("skill", [1.5, -3])
def test_two_logits_are_scored_however_wrong_an_untrained_model_is(skill):
    logits, labels = classified(2, skill=skill)
    found = hs.compute_metrics("f1", "roc_auc", "log_loss")((logits, labels))
    assert found["f1"] == pytest.approx(sk.f1_score(labels, logits.argmax(1)))
    assert found["roc_auc"] == pytest.approx(sk.roc_auc_score(labels, np.diff(logits)[:, 0]))
    assert found["log_loss"] == pytest.approx(sk.log_loss(labels, softmax(logits, 1)), 1e-5)


def test_the_bounds_are_those_of_estimate_and_hidden_states_are_passed_over():
    logits, labels = classified(12)
    metrics = pickle.loads(pickle.dumps(hs.compute_metrics("f1_macro", confidence_level=0.9)))
    own = hs.estimate("f1_macro", labels, logits.argmax(1), confidence_level=0.9)
    expected = {"f1_macro": own.value, "f1_macro_low": own.low, "f1_macro_high": own.high}
    assert metrics(((logits, np.zeros((200, 7, 3))), labels)) == pytest.approx(expected)
    assert metrics((logits.argmax(1), labels)) == pytest.approx(expected)


def test_a_regression_has_one_column():
    values, truth = np.random.default_rng(0).normal(size=(2, 100, 1))
    found = hs.compute_metrics("mae")((values, truth[:, 0]))
    assert found["mae"] == pytest.approx(sk.mean_absolute_error(truth, values))


def test_one_column_is_a_logit_only_if_its_user_says_so():
    logits, labels = classified(2)
    evaluated = np.diff(logits), labels
    with pytest.raises(hs.InputError, match="logits"):
        hs.compute_metrics("accuracy")(evaluated)
    found = hs.compute_metrics("accuracy", logits=True)(evaluated)
    assert found["accuracy"] == pytest.approx((logits.argmax(1) == labels).mean())


def test_a_multi_label_classifier_gives_each_label_from_a_logit_of_zero():
    random = np.random.default_rng(0)
    labels = (random.random((150, 5)) < 0.3).astype(np.float32)
    logits = 2 * labels - 1 + random.normal(size=labels.shape)
    found = hs.compute_metrics("f1_micro")((logits, labels))
    assert found["f1_micro"] == pytest.approx(sk.f1_score(labels, logits > 0, average="micro"))
    assert hs.compute_metrics("f1_micro")((logits > 0, labels)) == found
    assert hs.compute_metrics("f1_micro", logits=False)((expit(logits), labels)) == found


def test_tokens_are_scored_as_entities_without_their_padding():
    logits, labels = classified(4, (60, 9), skill=3)
    labels[:, 0], labels[::2, 6:], logits[::2, 7:] = -100, -100, -100
    truth, tagged = (
        [[TAGS[t] for t in row[own != -100]] for row, own in zip(each, labels, strict=True)]
        for each in (labels, logits.argmax(-1))
    )
    metrics = hs.compute_metrics("f1", labels={str(k): v for k, v in reversed(TAGS.items())})
    for outputs in (logits, logits.argmax(-1)):
        assert metrics((outputs, labels))["f1"] == pytest.approx(entity_f1(truth, tagged))
    with pytest.raises(hs.InputError, match="id2label"):
        hs.compute_metrics("f1")((logits, labels))
    with pytest.raises(hs.InputError, match="padding -100"):  # -1 would index the last tag.
        metrics((logits, np.maximum(labels, -1)))


def test_what_is_undefined_is_not_zero():
    assert math.isnan(
        hs.compute_metrics("precision")(([[1.0, -1.0]] * 20, [0, 1] * 10))["precision"]
    )


@pytest.mark.parametrize(("metrics", "message"), [((), "Name the"), (["acuracy"], "accuracy")])
def test_a_slip_is_found_before_training(metrics, message):
    with pytest.raises(hs.InputError, match=message):
        hs.compute_metrics(*metrics)
