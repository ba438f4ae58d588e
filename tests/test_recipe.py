"""The choice of a recipe, from made-up predictions whose errors are known."""

from types import SimpleNamespace

import numpy as np
import pytest

from larp import CurateConfig
from larp.curation.harms import Changes
from larp.curation.recipe import choose_recipe
from larp.study.candidates import Candidate, OwnCut, keep_all
from larp.study.jobs import Fit
from larp.study.trial import Trial

TRUTH = np.repeat([0, 1], [9000, 1000])
CUTS = (0.1, 0.2, 0.3)


def recipe(*learners, **settings):
    """Each learner has, for no cut and then each cut, its error rates in the two classes."""
    rng = np.random.default_rng(0)
    outputs = {
        f"learner {number}": [predict(rates, rng) for rates in learner]
        for number, learner in enumerate(learners)
    }
    return recipe_from(outputs, **settings)


def recipe_from(outputs, flagged=None, standing=None, **settings):
    fits = {name: [Fit(each, converged=True) for each in outputs[name]] for name in outputs}
    cuts = [Candidate("any", cut, np.arange(1000) >= 1000 * cut) for cut in CUTS]
    design = SimpleNamespace(
        dataset=SimpleNamespace(classes=("common", "rare")),
        prefilters=["any"],
        own_cuts={} if flagged is None else {"any": OwnCut(flagged, np.array([]))},
    )
    truth = SimpleNamespace(
        train=np.arange(1000) % 2, validation=TRUTH, validation_groups=np.arange(len(TRUTH))
    )
    fold = Trial(design, 0, truth, [keep_all(1000), *cuts], (), fits)
    return choose_recipe(
        [fold], CurateConfig(data="rows.csv", out="release", **settings), "noisy", standing
    )


def predict(rates, rng):
    wrong = [
        rng.permutation(size) < rate * size for size, rate in zip((9000, 1000), rates, strict=True)
    ]
    return TRUTH ^ np.concatenate(wrong)


HELPED = [(0.3, 0.3), (0.2, 0.2), (0.101, 0.101), (0.1, 0.1)]


def test_the_smallest_cut_within_noise_of_the_best_wins():
    assert recipe(HELPED).candidate.cut == 0.2


@pytest.mark.parametrize(("flagged", "cut"), [(0, 0), (0.15, 0.1), (0.3, 0.2)])
def test_no_gain_takes_a_cut_beyond_the_flagged_rows(flagged, cut):
    assert recipe(HELPED, flagged=flagged).candidate.cut == cut


@pytest.mark.parametrize(("standing", "cut"), [("any@30%", 0.3), ("any@10%", 0.2)])
def test_the_last_cut_stands_unless_it_is_clearly_beaten(standing, cut):
    assert recipe(HELPED, standing=standing).candidate.cut == cut


def test_a_gain_within_noise_drops_nothing():
    assert recipe([(0.3, 0.3), (0.295, 0.29), (0.295, 0.29), (0.3, 0.3)]).choice.shared == 0


@pytest.mark.parametrize(
    ("other", "harmed"),
    [
        ([(0.1, 0.1), (0.1, 0.1), (0.14, 0.14), (0.14, 0.14)], "the balanced error of learner 1"),
        ([(0.1, 0.3), (0.1, 0.3), (0.15, 0.1), (0.15, 0.1)], "the plain error of learner 1"),
        ([(0.4, 0.1), (0.4, 0.1), (0.01, 0.4), (0.01, 0.4)], "the recall of rare"),
    ],
)
def test_a_cut_that_harms_anyone_is_ruled_out(other, harmed):
    chosen = recipe(HELPED, other)
    assert chosen.candidate.cut == 0.1
    assert chosen.vetoes == {"any@20%": harmed, "any@30%": harmed}


@pytest.mark.parametrize(
    ("limit", "cut"), [({"max_drop": 0.1}, 0.1), ({"max_drop": 0}, 0), ({"drop": 0.3}, 0.3)]
)
def test_a_limit_decides_and_remembers_the_free_choice(limit, cut):
    chosen = recipe(HELPED, **limit)
    assert (chosen.candidate.cut, chosen.unlimited) == (cut, 2)


def test_small_classes_rarely_veto_a_harmless_cut():
    rng, truth = np.random.default_rng(0), np.arange(50).repeat(8)
    vetoed = [
        Changes.of(np.where(rng.random((3, 2, 400)) < 0.3, -1, truth), truth, np.arange(400)).harms(
            "abc", [str(label) for label in range(50)], np.zeros(50)
        )
        for _ in range(100)
    ]
    assert np.mean([bool(each) for each in vetoed]) < 0.2


def test_a_significant_trifle_drops_nothing():
    """Sixty mistakes are mended and none is made, but that is a third of a point."""
    mistakes = [np.arange(len(TRUTH)) < count for count in (2700, 2640, 2640, 2640)]
    assert recipe_from({"only": [TRUTH ^ wrong for wrong in mistakes]}).choice.shared == 0
