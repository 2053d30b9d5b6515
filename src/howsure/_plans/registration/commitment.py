"""A plan as it is now: what it commits to, and the options that it is run with."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from howsure._core.data.system_specs import possible_columns
from howsure._core.errors import InputError
from howsure._core.files import named_path, path_from
from howsure._core.logs import is_log
from howsure._core.tables.files.extensions import stem_of
from howsure._core.tables.names import Wanted, folded
from howsure._core.wording import exact_text, speaking_to
from howsure._engine.plan import Plan
from howsure._plans.plan_file import PlanFile, Subject, Target, read_plan_file
from howsure._plans.registration.log import Commitment
from howsure._plans.registration.sources import (
    JOINED,
    FileContent,
    Source,
    content_of,
    identity_of,
    sources_of,
    verbatim_of,
    words_of,
)
from howsure._plans.targets.checks import (
    COST,
    check_targets,
    leads_with_cost,
    metric_key,
    metrics_of,
    slices_of,
    with_catalogue_names,
)
from howsure._plans.targets.claims import claim_of, parsed
from howsure._registry.running import plan_from
from howsure._tasks import task_named

_UNORDERED = ("data.slices", "data.critical")
_NO_ARGUMENTS = ("test", "labels", "predictions", "name", "file", "commit")


@dataclass(frozen=True)
class PlanState:
    """A plan with what its files hold now, by their roles."""

    plan: PlanFile
    sources: Mapping[str, Source]
    contents: Mapping[str, FileContent]
    commitment: Commitment
    chooses_primary: bool

    @classmethod
    def of(cls, plan: PlanFile, chooses_primary: bool) -> Self:
        sources = {each.role: each for each in sources_of(plan)}
        verbatim = verbatim_of(plan)
        read = {role: content_of(plan, each, verbatim) for role, each in sources.items()}
        contents = {role: each for role, each in read.items() if each}
        bars: dict[str, set[str]] = {}
        for each in plan.targets:
            bars.setdefault(subject_of(each), set()).add(bar_of(each))
        commitment = Commitment(
            settings=_settings(plan, list(sources.values()), chooses_primary),
            targets={subject: "; ".join(sorted(own)) for subject, own in bars.items()},
            claims=tuple(map(claim_of, plan.claims)),
            model=identity_of(plan),
            data={role: each.fingerprint() for role, each in contents.items()},
        )
        return cls(plan, sources, contents, commitment, chooses_primary)

    @property
    def test_set(self) -> str:
        """A digest of the first table, but for any predictions in it."""
        first = next(iter(self.contents.values()), None)
        if first is None or first.table is None:
            return ""
        specs = self.plan.systems.specs
        outputs = Wanted([name for spec in specs for name in possible_columns(spec)], "")
        return first.table.of_rows(name for name in first.table.columns if name not in outputs)

    @property
    def joined(self) -> list[Source]:
        """The tables that together hold the test rows, their labels and the predictions."""
        return [each for each in self.sources.values() if each.key in JOINED]


def subject_of(subject: Subject) -> str:
    """`recall versus p_old on carrier=UA`, as prose quotes it."""
    rows = subject.slice and "=".join(part.strip() for part in subject.slice.split("=", 1))
    severity = None if subject.severity is None else exact_text(subject.severity)
    link = "relative to" if subject.relative else "versus"
    parts = {link: subject.versus, "on": rows, "under": subject.stress, "at": severity}
    return " ".join([metric_key(subject.metric), *(f"{k} {v}" for k, v in parts.items() if v)])


def stated(target: Target) -> str:
    return f"{subject_of(target)} {bar_of(target)}"


def bar_of(target: Target) -> str:
    bars = {"at least": target.at_least, "at most": target.at_most}
    return " and ".join(f"{k} {exact_text(bar)}" for k, bar in bars.items() if bar is not None)


def _settings(plan: PlanFile, sources: Sequence[Source], chooses_primary: bool) -> dict[str, Any]:
    settings, words = plan.settings(), [folded(word) for word in words_of(plan)]
    for source in sources:
        old, stand_in = settings[source.key], _stand_in(source, words, plan)
        is_list = isinstance(old, list)
        new = [stand_in if each == source.given else each for each in (old if is_list else [old])]
        settings[source.key] = new if is_list else new[0]
    metrics = [*[COST] * (chooses_primary and leads_with_cost(plan)), *metrics_of(plan)]
    settings["analysis.metrics"] = [*metrics[:1], *sorted(metrics[1:])]
    settings |= {key: sorted(settings[key]) for key in _UNORDERED}
    for key in ("analysis.bounds", "analysis.error_costs"):  # JSON has no infinity.
        settings[key] = list(map(exact_text, settings[key] or ()))
    del settings["model.file"], settings["analysis.scheduler"]
    return {key: value for key, value in settings.items() if value not in (None, [])}


def _stand_in(source: Source, words: Sequence[str], plan: PlanFile) -> str:
    """A file may be moved or renamed, unless the plan tells its columns or system by that name."""
    data, system = plan.data, source.given.partition("=")[0]
    if source.key in JOINED and "=" in source.given and system in plan.systems.specs:
        return f"{system}=(a file)"
    has_own_files = data.label is None and data.task and task_named(data.task).has_truth
    is_column = data.lines or (has_own_files and source.key in JOINED)
    names = [
        name
        for name in (stem_of(Path(source.path).name), Path(source.path).parent.name)
        if any(word.startswith(f"{folded(name)}.") for word in words)
        or (is_column and folded(name) in words)
    ]
    before = "" if source.key in JOINED else source.given.removesuffix(source.path)
    return before + " ".join(["(a file)", *names])


@contextmanager
def opened_plan(given: str) -> Iterator[tuple[PlanFile, Path]]:
    """Meanwhile its folder is the working one, so that no report holds a path of this machine."""
    path = path_from(given)
    plan = with_catalogue_names(read_plan_file(path))
    with chdir(path.absolute().parent), speaking_to("plan"):
        check_targets(plan)
        for claim in plan.claims:
            parsed(claim)
        yield plan, Path(path.name)


def plan_of(now: PlanState, awaited: Collection[str] = ()) -> Plan:
    """Checked as far as it can be without the `awaited` files."""
    file, data = now.plan, now.plan.data
    given: dict[str, Any] = {key.partition(".")[2]: each for key, each in file.settings().items()}
    given = {name: value for name, value in given.items() if name not in _NO_ARGUMENTS}
    given |= {"metrics": metrics_of(file), "slices": slices_of(file), "redact": file.writeup.redact}
    given |= {"title": file.title, "about": None}
    tables = [*data.test, *data.labels, *data.predictions]
    if data.test and any(is_log(path_from(named_path(e)[1])) for e in data.predictions):
        raise InputError("A harness's logs hold their own test items, so leave out test.")
    for name in ("stress", "study"):
        given[name] = [each for each in given[name] if each not in awaited]
    if given["sample"] in awaited:
        given |= {"sample": None, "finite_population": False}
    if set(tables) & set(awaited) and (data.label is None or data.score is not None):
        # They may turn out to be logs, which name their own systems and metrics.
        model = given["model"] or (None if given["candidates"] else "model")
        given |= {"model": model, "metrics": [], "system": None, "score": None}
    if set(tables) & set(awaited) and given["dataset"]:  # The rows say which datasets there are.
        given |= {"dataset": None, "metrics": []}
    if not now.chooses_primary and not given["dataset"]:  # As 0.1.0 registered it.
        given["pool_tasks"] = True
    plan = plan_from(tables, None, **given)
    unshared = [e for e in (plan.logs.notes if plan.logs else ()) if e.code == "items_not_shared"]
    if unshared and plan.missing != "drop":  # Or a run that broke off early could pass a gate.
        raise InputError(
            f"{unshared[0].message} Complete the runs, or judge the targets on those items with "
            'missing = "drop".'
        )
    if now.chooses_primary and leads_with_cost(file):
        plan = replace(plan, metrics=[*plan.added_metrics, *plan.metrics])
    return replace(
        plan, with_usual_metrics=not file.analysis.metrics, in_listed_order=not now.chooses_primary
    )
