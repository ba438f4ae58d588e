"""The sweep flow."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial

from prefect import flow

from larp.errors import LarpError
from larp.flows.study import swept_study
from larp.study.design import Design
from larp.study.result import IncompleteRun
from larp.sweep.config import Point, SweepConfig
from larp.sweep.designs import resolve_sweep
from larp.sweep.result import IncompleteSweep, SweepResult, SweptStudy
from larp.tasks.reporting import report_sweep
from larp.tasks.run_names import title_unless_named
from larp.tasks.work import Stopped
from larp.tasks.workbench import Workbench, workbench

_STUDIES = "Studies"


@flow(name="sweep", flow_run_name=title_unless_named)
def sweep(config: SweepConfig) -> SweepResult:
    """Run a study for each combination of settings, and chart the price against each setting."""
    with workbench(config) as bench:
        studies = bench.resolved(config, partial(resolve_sweep, config))
        result = SweepResult.of(config, _overlapping(bench, studies))
    report_sweep(result)
    if result.problems:
        raise IncompleteSweep(result)
    return result


def _overlapping(bench: Workbench, studies: list[tuple[Point, Design]]) -> list[SweptStudy]:
    """Run just enough studies at once that the workers never wait for one to start or end."""
    bench.progress.expect(_STUDIES, len(studies))
    jobs_in_a_study = min(len(design.seeds) * len(design.learners) for _, design in studies)
    context = copy_context()
    with ThreadPoolExecutor(2 + bench.pool.slots("cpu") // jobs_in_a_study) as threads:
        try:
            return list(threads.map(lambda each: context.copy().run(_run, bench, *each), studies))
        except BaseException:
            bench.close()  # or leaving would wait for the studies that are under way
            raise


def _run(bench: Workbench, point: Point, design: Design) -> SweptStudy:
    bench.resolved(point.config, lambda: design)
    try:
        return SweptStudy.of(point, swept_study(point))
    except IncompleteRun as error:
        return SweptStudy.of(point, error.result, str(error))
    except Stopped:
        raise
    except LarpError as error:
        return SweptStudy.of(point, None, str(error))
    finally:
        bench.progress.advance(_STUDIES)
