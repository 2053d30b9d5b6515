"""Made-up labels, entities and fields with two systems' answers: what is asked, and the truth.

A row's difficulty picks it from a fixed list, each equally often. So the true values are those of
the whole list, by scikit-learn, seqeval and plain counting. The rarer kinds are also the harder,
and a small test set lacks some of them.
"""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy.special import expit, ndtr
from sklearn import metrics as sk

import howsure as hs
from benchmarks.coverage.designs import DIFFICULTY, Groups, Independent, Weights
from benchmarks.coverage.human import People
from benchmarks.coverage.topics import Findings, Sample, Study
from howsure._array_options import predictions_from
from howsure._core.inference.estimates import Inference, infer
from howsure._tasks import task_named
from howsure._tasks.kinds.table import scores_by_kind

ROWS = 4000
METRICS = {
    "multilabel": (
        *("f1_micro", "precision_micro", "recall_micro", "f1_macro", "f1_samples"),
        *("subset_accuracy", "hamming_loss", "roc_auc", "average_precision"),
    ),
    "spans": ("f1", "precision", "recall", "f1_macro"),
    "fields": ("f1", "precision", "recall", "f1_macro", "exact_match", "invalid_json"),
}
_BY_KIND = "F1 of the commonest kind"


@dataclass(frozen=True)
class Things(People):
    """`shares` are how often each kind occurs. `slips` is about the share that goes wrong."""

    job: str
    shares: tuple[float, ...]
    slips: float

    @cache  # noqa: B019 (there are only the few populations below)
    def answers(self) -> list:
        """The truth, and the new and the old system's answers."""
        rng, count = np.random.default_rng(0), len(self.shares)
        hardness = (np.arange(ROWS)[:, None] + 0.5) / ROWS
        rates = 3 * self.slips * hardness**2 * np.linspace(0.7, 1.5, count)
        if self.job == "multilabel":
            true, noise = rng.random((ROWS, count)) < self.shares, rng.normal(size=(3, ROWS, count))
            signal = (2 * true - 1) * (0.6 - np.log(rates + 0.02) / 2) - 0.5
            own = (
                k * signal + 0.8 * noise[0] + 0.6 * e
                for k, e in zip((1, 0.9), noise[1:], strict=True)
            )
            return [true.astype(int), *map(expit, own)]
        # A sentence has up to three of each type, and a record each field once.
        kinds = np.tile(np.arange(count), 3 if self.job == "spans" else 1)
        true = rng.random((ROWS, len(kinds))) < np.take(self.shares, kinds) * count / len(kinds)
        luck, ways = rng.random(true.shape), rng.integers(3, size=true.shape)
        slips = [np.zeros_like(true)]
        for factor in (1, 1.25):
            own = np.where(rng.random(true.shape) < 0.6, luck, rng.random(true.shape))
            slips.append(
                own < factor * rates[:, kinds] * np.where(true, 1, np.take(self.shares, kinds) / 6)
            )
        write = _tags if self.job == "spans" else _record
        return [
            [write(kinds, *row) for row in zip(true, each, ways, strict=True)] for each in slips
        ]

    @cache  # noqa: B019
    def scored(self) -> tuple:
        """The measures of the whole list, of which each test set takes its rows."""
        true, new, old = self.answers()
        found = predictions_from(task_named(self.job), true, {"new": new, "old": old}, {})
        metrics = [hs.metric(name, task=self.job) for name in METRICS[self.job]]
        over = {
            e.name: [e._over(found.truth, s, found.design) for s in found.systems] for e in metrics
        }
        return over, found.model.tally()


def _tags(kinds, true, slips, ways):
    tags = []
    for kind, has, slip, way in zip(kinds, true, slips, ways, strict=True):
        right = [f"B-{kind}", f"I-{kind}"]
        wrong = (["O", "O"], [f"B-{kind}", "O"], [f"B-{max(kind - 1, 1 - kind)}", "O"])[way]
        tags += (wrong if slip else right) if has else (right if slip else ["O", "O"])
    return tags


def _record(kinds, true, slips, ways):
    if slips.sum() > 1 and not ways[0]:
        return "Sorry, I cannot read this."
    cells = zip(kinds, true, slips, ways, strict=True)
    return {str(k): "xy"[int(slip)] for k, has, slip, way in cells if has != slip or (has and way)}


def _of_labels(true, scores):
    said = scores >= 0.5
    return {
        **{
            f"f1_{e}": sk.f1_score(true, said, average=e, zero_division=1)
            for e in ("micro", "macro", "samples")
        },
        "precision_micro": sk.precision_score(true, said, average="micro"),
        "recall_micro": sk.recall_score(true, said, average="micro"),
        "subset_accuracy": sk.accuracy_score(true, said),
        "hamming_loss": sk.hamming_loss(true, said),
        "roc_auc": sk.roc_auc_score(true, scores),
        "average_precision": sk.average_precision_score(true, scores),
        _BY_KIND: sk.f1_score(true[:, 0], said[:, 0]),
    }


def _of_spans(true, said):
    from seqeval.metrics import classification_report

    found = classification_report(true, said, output_dict=True)
    micro = found["micro avg"]
    return micro | {
        "f1": micro["f1-score"],
        "f1_macro": found["macro avg"]["f1-score"],
        _BY_KIND: found["0"]["f1-score"],
    }


def _of_fields(true, said):
    own = [each if isinstance(each, dict) else {} for each in said]
    names = sorted({name for each in true for name in each}, key=int)
    right = np.array(
        [sum(k in t and t[k] == s.get(k) for t, s in zip(true, own, strict=True)) for k in names]
    )
    wanted, given = (np.array([sum(k in e for e in side) for k in names]) for side in (true, own))
    each = 2 * right / (wanted + given)
    return {
        "f1": 2 * right.sum() / (wanted + given).sum(),
        "precision": right.sum() / given.sum(),
        "recall": right.sum() / wanted.sum(),
        "f1_macro": each.mean(),
        "exact_match": np.mean([t == s for t, s in zip(true, said, strict=True)]),
        "invalid_json": np.mean([isinstance(each, str) for each in said]),
        _BY_KIND: each[0],
    }


@cache
def _true_values(things: Things) -> dict[str, float]:
    true, *systems = things.answers()
    of = {"multilabel": _of_labels, "spans": _of_spans, "fields": _of_fields}[things.job]
    new, old = map(partial(of, true), systems)
    own = {name: new[name] for name in METRICS[things.job]}
    found = own | {f"difference in {name}": new[name] - old[name] for name in own}
    return {f"{things.job} {k}": v for k, v in (found | {_BY_KIND: new[_BY_KIND]}).items()}


def _ask(sample: Sample, things: Things, _: object) -> Findings:
    rows, (measures, tally) = (ndtr(sample.y) * ROWS).astype(int), things.scored()
    design = predictions_from(task_named("scores"), None, {"any": rows}, sample.options).design
    inference, found = Inference(), {}
    for name, both in measures.items():
        new, old = (each.take(rows, design) for each in both)
        found[name] = infer([new], inference).estimate
        found[f"difference in {name}"] = infer([new, old], inference).estimate
    own = tally.take(rows)
    first = own.only(own.kinds == 0)
    for each in scores_by_kind(first, design, inference, False).kinds:
        found[_BY_KIND] = each.f1
    return {f"{things.job} {name}": (each.low, each.high) for name, each in found.items()}


_FEW, _RARE = (0.5, 0.35, 0.2, 0.15), (0.6, 0.4, 0.2, 0.1, 0.05, 0.03, 0.02, 0.01)
_LONG_TAIL = tuple(0.6 / rank for rank in range(1, 61))


def _cases(job: str, kinds: str) -> tuple:
    usual = Things(f"four {kinds}", job, _FEW, 0.25)
    rare = Things(f"eight {kinds}, down to 1% of the rows", job, _RARE, 0.25)
    return (
        (usual, Independent(30)),
        (Things(f"four {kinds}, 3% wrong", job, _FEW, 0.03), Independent(60)),
        (rare, Independent(200)),
        (usual, Groups(20, 8, 0.3)),
        (usual, Weights(300, DIFFICULTY, 0.1, 0.6)),
    )


LAYOUT = {
    Study("labels, entities and fields", lambda _, things: _true_values(things), _ask): (
        *_cases("multilabel", "labels"),
        *_cases("spans", "types"),
        *_cases("fields", "fields"),
        (Things("sixty fields in a long tail", "fields", _LONG_TAIL, 0.1), Independent(200)),
    )
}
