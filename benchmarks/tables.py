"""The tables of the benchmarks. Those that are not named datasets must lie under LARP_DATA."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from larp.data.dataset import Dataset
from larp.data.fetch import find
from larp.data.named import adult, digits, letters, parkinsons, phonemes, seeds, wilt
from larp.errors import LarpError

_SHA256 = {
    "phoneme.csv": "eacbb9f7a2b2135d067bff28ed7b9adb760f61f5e91f375f91e22e7e42ace24d",
    "diamonds.csv.gz": "224fcee14e10ed9f39b700d2fba538834d067c188d8438ae27029741d091a021",
    "telco-churn.csv.gz": "c1d6b9508085d4ab83ed3410c1a15f575df0147b0b1cdcbe7448b4c6daddbf4f",
    "telomere.csv.gz": "88b38e8bc9f1bdcea27e10b6b1c1e6d23090df4c1a84aae17a9acbbe3ad5f738",
    "titanic.csv.gz": "cd08ba896f3668b8f21e14a01da9ecb8cdd1a4fb40b9315b3f0681d0fe9d7de1",
    "white-wine.csv.gz": "e70893b4ad92226b42e0b2de1c2b74e0584408f11d36b3f51b3e8db956eb740d",
    "ag-news-test.csv.gz": "4d83b64e0c2c5cbe962189aa5bd9d52fe40a056d989666d2d1707b4015379f57",
    "noisy-ag-news.csv.gz": "3b8d8d4314ffe6691d78f2614aab07a76107a46578539930b7b7eb737a2cbcc4",
    "food": "78077a65b9288df71e7b2a8e8258cd3b1005d1282f7c7e57ad53927f374df45d",
    "law": "f04141f94e788b7899e0adb0490d182ce711f8fdbb8252343a5257e717e9279d",
    "linux": "85b0e5eadf7adeea77da4e1fbd456c962ce3bd1dabbd053098ecf37de9169cf3",
    "perl": "b19145eadf97c31add2e0a199d93ffa0eb92e00275c2724b7ad6b4e412113536",
    "startrek": "7b2e4c235b99452b2de4c47d67aae0faac2ea508a2d644609e4ef5db7653c39c",
}
_FORTUNE_TOPICS = ("food", "law", "linux", "perl", "startrek")


@dataclass(frozen=True)
class Table:
    load: Callable[[], Dataset]
    most_rows: int
    """Of training. cleanlab's boosting takes minutes on many classes or many columns."""
    is_balanced: bool
    """If so, it is also tried with a long tail. The others come imbalanced."""
    set_aside: bool = False
    """Left out of the tuning of the committee's defaults."""


def path_of(name: str) -> Path:
    if path := find(name, f"sha256:{_SHA256[name]}"):
        return path
    raise LarpError(f"No folder of LARP_DATA has {name}. docs/benchmarks.md says where it is from.")


def _phoneme() -> Dataset:
    table = pd.read_csv(path_of("phoneme.csv"), header=None)
    return Dataset.build(table.iloc[:, :-1], table.iloc[:, -1])


def _fortunes() -> Dataset:
    quotes = [
        (text, topic)
        for topic in _FORTUNE_TOPICS
        for text in path_of(topic).read_text(encoding="latin-1").split("\n%\n")
        if text.strip()
    ]
    table = pd.DataFrame(quotes, columns=["text", "topic"])
    return Dataset.build(table[["text"]], table["topic"])


def _read(name: str) -> pd.DataFrame:
    if name != "adult":
        return pd.read_csv(path_of(f"{name}.csv.gz"), na_values=" ")
    rows = adult.load()
    return rows.table.assign(income=[rows.classes[label] for label in rows.labels])


def _labelled(name: str, label: str, bands: int = 0, columns: str = "") -> Dataset:
    """A number is cut into equally large `bands`. The `columns` are a pattern for the features."""
    table = _read(name).dropna(subset=label)
    labels = pd.qcut(table.pop(label), bands, labels=False) if bands else table.pop(label)
    return Dataset.build(table.filter(regex=columns or "."), labels)


TABLES = {
    "adult": Table(adult.load, 3000, is_balanced=False),
    "digits": Table(digits.load, 1000, is_balanced=True),
    "fortunes": Table(_fortunes, 1000, is_balanced=True),
    "letters": Table(letters.load, 2000, is_balanced=True),
    "phoneme": Table(_phoneme, 3000, is_balanced=False),
    "seeds": Table(seeds.load, 1000, is_balanced=True),
    "wilt": Table(wilt.load, 3000, is_balanced=False),
    "parkinsons": Table(parkinsons.load, 1000, is_balanced=False, set_aside=True),
    "timit-phonemes": Table(phonemes.load, 600, is_balanced=True, set_aside=True),
}

REAL_TABLES: dict[str, Callable[[], Dataset]] = {
    name: table.load for name, table in TABLES.items() if name != "fortunes"
} | {
    "adult by occupation": partial(_labelled, "adult", "occupation"),
    "adult by race": partial(_labelled, "adult", "race"),
    "adult, three discrete columns": partial(
        _labelled, "adult", "marital-status", columns="^(relationship|sex|race)$"
    ),
    "churn": partial(_labelled, "telco-churn", "Churn", columns="^(?!customerID)"),
    "diamonds by colour": partial(_labelled, "diamonds", "color"),
    "diamonds by cut": partial(_labelled, "diamonds", "cut"),
    "diamonds in 20 price bands": partial(_labelled, "diamonds", "price", bands=20),
    "telomere in 5 bands": partial(
        _labelled, "telomere", "true_label", bands=5, columns=r"^true\."
    ),
    "titanic": partial(_labelled, "titanic", "survived"),
    "white wine": partial(_labelled, "white-wine", "quality"),
}
"""Their labels are recorded facts or grades, and are taken as right."""
