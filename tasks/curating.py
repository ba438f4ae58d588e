"""The tasks that only a curation has."""

from collections.abc import Sequence
from dataclasses import replace

from larp.curation.assessment import Assessment, assess
from larp.curation.decisions import Verdict, decide
from larp.curation.evidence import gather_evidence
from larp.curation.noise import write_spot_check
from larp.curation.plan import Plan
from larp.curation.recipe import Recipe
from larp.curation.result import CurationResult
from larp.curation.weights import graph_view, prepare_graph
from larp.data.dataset import Dataset
from larp.prefilters.base import Scores
from larp.prefilters.shortcut import ShortcutFinder
from larp.release.dossier import Dossier
from larp.release.publish import publish
from larp.release.succession import Standing, Succession
from larp.study import jobs
from larp.study.conclude import Conclusion
from larp.study.trial import Trial
from larp.tasks.recording import step
from larp.tasks.steps import SCORING, score
from larp.tasks.workbench import Workbench


@step("look for shortcuts")
def look_for_shortcuts(bench: Workbench, plan: Plan) -> Plan:
    rows, seed = plan.evidence_rows, plan.config.seed
    if plan.guides_and_judges:
        guides = bench.share(plan.guides_and_judges[0])
        found = score(bench, ShortcutFinder(), bench.share(rows), guides, seed).findings
        return plan.judged_by_trusted_rows() if found else plan
    if rows.modality == "images":
        return replace(plan, suspects=bench.submit(jobs.suspect, bench.share(rows), seed).result())
    return plan


@step("weigh the evidence with {name}")
def weigh_evidence(bench: Workbench, plan: Plan, name: str, last: Standing) -> Assessment:
    trusted = bench.share(plan.source.trusted) if plan.source.trusted else None

    def score_rows(rows: Dataset) -> Scores:
        bench.progress.expect(SCORING, 1)
        prefilter = plan.design.prefilters[name]
        scores = score(bench, prefilter, bench.share(rows), trusted, plan.config.seed)
        bench.progress.advance(SCORING)
        return scores

    return assess(plan, score_rows, last.decisions)


@step("apply the recipe to every row")
def apply_recipe(plan: Plan, recipe: Recipe, assessment: Assessment) -> Verdict:
    return decide(plan, recipe, assessment)


@step("weigh the rows")
def compile_dossier(
    bench: Workbench, plan: Plan, folds: Sequence[Trial], recipe: Recipe, verdict: Verdict
) -> Dossier:
    trusted = bench.share(plan.source.trusted) if plan.source.trusted else None
    inputs = bench.share(plan.decidable), trusted, graph_view(plan)
    graph = bench.submit(prepare_graph, *inputs, plan.config.seed).result()
    return Dossier.of(plan, folds, recipe, verdict, graph)


@step("write the release")
def release(
    plan: Plan,
    folds: Sequence[Trial],
    recipe: Recipe,
    verdict: Verdict,
    device: str,
    dossier: Dossier,
    succession: Succession,
) -> tuple[Conclusion, CurationResult]:
    conclusion, result = gather_evidence(plan, folds, recipe, verdict, device)
    result = succession.place(result, verdict.table)
    conclusion = replace(conclusion, result=result)
    publish(plan, verdict, conclusion, result, succession.ingredients, dossier, succession.first_id)
    succession.retire_last(result)
    write_spot_check(plan, verdict.assessment)
    return conclusion, result
