"""The tasks that measure. Each runs on a thread, and hands its heavy work to a worker."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from threading import Lock

from prefect import get_run_logger

from larp.data.dataset import Dataset
from larp.learner import Learner
from larp.output import Encoded
from larp.prefilters.base import Finding, Prefilter, Scores
from larp.prefilters.noise_findings import noise_findings
from larp.prefilters.reference import Oracle
from larp.price.risks import Risk
from larp.store import Ref
from larp.study import timing
from larp.study.candidates import Candidate, cut
from larp.study.design import Design
from larp.study.jobs import Fit
from larp.study.splits import Splits
from larp.tasks.batching import batches, cost
from larp.tasks.ledger import Running
from larp.tasks.recording import step
from larp.tasks.rows import Fitting, Rows, encoding, scoring
from larp.tasks.workbench import Workbench

SCORING, FITTING = "Scoring", "Fitting"


@dataclass(frozen=True)
class Cuts:
    candidates: Sequence[Candidate]
    findings: Sequence[Finding]


class View:
    """One seed's rows in one view. They are encoded only when a fit turns out to be missing."""

    def __init__(self, bench: Workbench, rows: Rows, name: str) -> None:
        self._bench, self._work = bench, encoding(bench, rows, name)
        self.key, self.seed = self._work.key, rows.seed
        self._encoded: Ref[Encoded] | None = None
        self._lock = Lock()

    def encoded(self) -> Ref[Encoded]:
        with self._lock:
            if self._encoded is None:
                self._encoded = self._bench.share(self._bench.start(self._work).result(), self.key)
            return self._encoded


@step("prepare rows, seed {seed}")
def prepare(bench: Workbench, split: Callable[[int], Splits], risk: Risk, seed: int) -> Rows:
    splits = split(seed)
    sizes = len(splits.train), splits.touched.sum(), len(splits.validation), len(splits.test)
    get_run_logger().info("%d training rows (%d corrupted), %d validation, %d test.", *sizes)
    return Rows.share(bench, splits, risk, seed)


@step("score with {name}, seed {rows.seed}")
def score_and_cut(bench: Workbench, design: Design, rows: Rows, name: str) -> Cuts:
    prefilter = design.prefilters[name]
    if isinstance(prefilter, Oracle):
        scores = prefilter.reveal(rows.truth.touched)
    else:
        scores = score(bench, prefilter, rows.train, rows.trusted, rows.seed)
    bench.progress.advance(SCORING)
    train, cuts, findings = rows.train.load(), design.config.cuts, scores.findings
    if name in design.own_cuts:
        scores = design.own_cuts[name].applied_to(scores, train)
    elif scores.diagnosis is not None:
        findings = (*map(Finding, noise_findings(scores.diagnosis, train.classes)), *findings)
    for finding in findings:
        get_run_logger().info(finding.text)
    return Cuts(cut(name, prefilter, scores, train, cuts, rows.seed, design.limit), findings)


def score(
    bench: Workbench,
    prefilter: Prefilter,
    train: Ref[Dataset],
    trusted: Ref[Dataset] | None,
    seed: int,
) -> Scores:
    work = scoring(bench, prefilter, train, trusted, seed)

    def start(missing: list[str]) -> Running[Scores]:
        return {bench.start(work): missing} if missing else {}

    return bench.ledger.gather([work.key], start)[0]


@step("time the prefilters")
def time_scoring(bench: Workbench, design: Design, rows: Rows) -> dict[int, float]:
    inputs = list(design.prefilters.values()), rows.train, rows.trusted, rows.seed
    return bench.submit(timing.time_scoring, *inputs).result()


@step("{purpose} {learner.name}, seed {view.seed}")
def fit(
    bench: Workbench,
    design: Design,
    learner: Learner,
    view: View,
    candidates: Sequence[Candidate],
    purpose: str,
) -> list[Fit]:
    """Fit a learner on each candidate, but never twice on one subset."""
    fitting = Fitting(bench, learner, view.key, view.seed, purpose)
    keys = fitting.keys(candidates)
    by_key = dict(zip(keys, candidates, strict=True))

    def advance(count: int, _: Future[Sequence[Fit]]) -> None:
        bench.progress.advance(FITTING, count)

    def start(missing: list[str]) -> Running[Fit]:
        get_run_logger().info("Fitting %d subsets. The others are known.", len(missing))
        bench.progress.skip(FITTING, len(keys) - len(missing))
        running: dict[Future[Sequence[Fit]], list[str]] = {}
        for batch in batches(missing, learner, design, fitting.device, bench.pool):
            subsets = [by_key[key] for key in batch]
            job = bench.start(fitting.work(view.encoded(), subsets), cost(learner, subsets))
            job.add_done_callback(partial(advance, len(batch)))
            running[job] = batch
        return running

    return bench.ledger.gather(keys, start)


fit_ahead = fit.with_options(task_run_name="{purpose} {learner.name} early, seed {view.seed}")
