"""The study flow."""

from functools import partial

from prefect import flow

from larp.flows.measure import Measurement
from larp.study.config import StudyConfig
from larp.study.design import Design
from larp.study.result import IncompleteRun, StudyResult
from larp.study.splits import split_and_corrupt
from larp.sweep.config import Point
from larp.tasks.recording import task_threads
from larp.tasks.reporting import log_to_mlflow, show_in_prefect, write_report
from larp.tasks.run_names import title_unless_named
from larp.tasks.workbench import workbench


@flow(name="study", flow_run_name=title_unless_named, task_runner=task_threads())
def study(config: StudyConfig) -> StudyResult:
    """Corrupt a dataset, prefilter it, fit every learner on every cut, and price the shared one."""
    return _study(config)


@flow(name="swept-study", flow_run_name="{point.run_name}", task_runner=task_threads())
def swept_study(point: Point) -> StudyResult:
    """One study of a sweep."""
    return _study(point.config, point)


def _study(config: StudyConfig, point: Point | None = None) -> StudyResult:
    with workbench(config, in_sweep=point is not None) as bench:
        design = bench.resolved(config, partial(Design.resolve, config))
        measurement = Measurement(bench, design, partial(split_and_corrupt, design))
        trials = measurement.run()
        device = bench.device_for(design)

    conclusion = write_report(trials, measurement.failed, device)
    result = conclusion.result
    failure = _failure(config, result)
    show_in_prefect(result, failure)
    log_to_mlflow(conclusion, point, failure)
    if failure:
        raise IncompleteRun(failure, result)
    return result


def _failure(config: StudyConfig, result: StudyResult) -> str:
    if result.failed:
        return f"No price, since these failed: {', '.join(result.failed)}."
    return " ".join(result.breaches(config.fail_above))
