"""The curation flow: a study of real damage, with a release at the end."""

from collections.abc import Sequence
from functools import partial

from prefect import flow

from larp.curation.config import CurateConfig
from larp.curation.plan import Plan
from larp.curation.recipe import Recipe, choose_recipe
from larp.curation.result import CurationResult
from larp.errors import LarpError
from larp.flows.measure import Measurement
from larp.price.choice import Choice
from larp.release.holding import settle
from larp.release.succession import Succession
from larp.study.conclude import Conclusion
from larp.study.result import IncompleteRun
from larp.study.trial import Trial
from larp.tasks.curating import (
    apply_recipe,
    compile_dossier,
    look_for_shortcuts,
    release,
    weigh_evidence,
)
from larp.tasks.recording import task_threads
from larp.tasks.reporting import log_release, show_in_prefect
from larp.tasks.run_names import title_unless_named
from larp.tasks.workbench import Workbench, workbench


@flow(name="curate", flow_run_name=title_unless_named, task_runner=task_threads())
def curate(config: CurateConfig) -> CurationResult:
    """Choose a filter that protects every learner, apply it, and publish rows and evidence."""
    with workbench(config) as bench:
        new_version, result = _next_version(bench, config)
    status = settle(config, result)
    result = result.model_copy(update={"folder": status.newest.folder})
    log_release(status, new_version)
    show_in_prefect(result, status.failure)
    if status.failure:
        raise IncompleteRun(status.alert, result)
    return result


def _next_version(
    bench: Workbench, config: CurateConfig
) -> tuple[Conclusion | None, CurationResult]:
    """Make the first version or the next, unless input, overrides and settings are as before.

    In that case there is no conclusion, and the result is the earlier one, whose `is_new` is false.
    """
    plan = bench.resolved(config, partial(Plan.resolve, config))
    succession = Succession.of(plan)
    if unchanged := succession.unchanged_result():
        return None, unchanged

    plan = look_for_shortcuts(bench, plan)
    last = succession.standing()
    assessments = {name: weigh_evidence(bench, plan, name, last) for name in plan.design.prefilters}
    plan = plan.with_own_cuts(
        {name: cut for name, each in assessments.items() if (cut := each.own_cut(plan.undecided))}
    )
    folds, recipe = _choose_recipe(bench, plan, last.candidate)
    verdict = apply_recipe(plan, recipe, assessments[recipe.prefilter])
    dossier = compile_dossier(bench, plan, folds, recipe, verdict)
    device = bench.device_for(plan.design)
    return release(plan, folds, recipe, verdict, device, dossier, succession)


def _choose_recipe(
    bench: Workbench, plan: Plan, standing: str | None
) -> tuple[list[Trial], Recipe]:
    chosen: list[Recipe] = []

    def agree(folds: Sequence[Trial]) -> Choice:
        chosen.append(choose_recipe(folds, plan.config, plan.labels, standing))
        return chosen[-1].choice

    measurement = Measurement(bench, plan.design, plan.split, agree)
    folds = measurement.run()
    if measurement.failed:
        raise LarpError(f"There is no release, since learners failed. {measurement.errors}")
    return folds, chosen[-1]
