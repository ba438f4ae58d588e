"""What croissant.json must say of a dataset, and only its curator knows."""

import json

import pytest

from larp.curation.config import CurateConfig
from larp.errors import LarpError
from larp.release.croissant import NAME, missing_credits


def config(**settings):
    return CurateConfig.read(data="rows.csv", out="release", **settings)


def test_credits_count_as_a_change_only_once_they_are_given():
    given = config(creator="A. Curator", date_published="2025-03-31", license="MIT").decisive()
    credits = {"creator": ["A. Curator"], "date_published": "2025-03-31", "license": "MIT"}
    assert given == config().decisive() | credits
    assert not config().decisive().keys() & {*credits, "organization", "url"}


@pytest.mark.parametrize(
    "setting", [{"url": "/home/me/data"}, {"date_published": "31/03/2025"}, {"license": " "}]
)
def test_a_credit_that_the_standard_would_refuse_is_refused(setting):
    with pytest.raises(LarpError, match=next(iter(setting))):
        config(**setting)


@pytest.mark.parametrize(
    ("written", "sentence"),
    [
        ({}, "lacks the licence, URL, creator and date that"),
        ({"license": "MIT", "url": "u", "creator": [{}]}, "lacks the date that"),
    ],
)
def test_the_missing_ones_are_named(written, sentence, tmp_path):
    (tmp_path / NAME).write_text(json.dumps(written))
    assert sentence in missing_credits(tmp_path)
