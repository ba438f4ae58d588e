"""The curation flow: a study of real damage, with a release at the end."""

from functools import partial

from prefect import flow

from larp.curation.config import CurateConfig
from larp.curation.plan import Plan
from larp.curation.recipe import choose_recipe
from larp.curation.result import CurationResult
from larp.errors import LarpError
from larp.flows.measure import Measurement
from larp.tasks.curating import apply_recipe, look_for_shortcuts, release
from larp.tasks.recording import task_threads
from larp.tasks.reporting import log_to_mlflow, show_in_prefect
from larp.tasks.workbench import workbench


@flow(name="curate", flow_run_name="{config.title}", task_runner=task_threads())
def curate(config: CurateConfig) -> CurationResult:
    """Choose a filter that protects every learner, apply it, and publish rows and evidence."""
    with workbench(config.workers) as bench:
        plan = look_for_shortcuts(bench, bench.resolved(config, partial(Plan.resolve, config)))
        choose = partial(choose_recipe, config=config, labels=plan.labels)
        measurement = Measurement(bench, plan.design, plan.split, lambda each: choose(each).choice)
        folds = measurement.run()
        if measurement.failed:
            raise LarpError(f"There is no release, since learners failed. {measurement.errors}")
        recipe = choose(folds)
        verdict = apply_recipe(bench, plan, recipe)
        device = bench.find_device().result()

    conclusion, result = release(plan, folds, recipe, verdict, device)
    show_in_prefect(result)
    log_to_mlflow(conclusion)
    return result
