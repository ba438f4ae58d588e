"""The tables of the benchmark. All but Adult and digits must lie in a folder of LARP_DATA."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from larp.data.dataset import Dataset
from larp.data.fetch import find
from larp.data.named import adult, digits
from larp.errors import LarpError

_SHA256 = {
    "letter-recognition.data": "2b89f3602cf768d3c8355267d2f13f2417809e101fc2b5ceee10db19a60de6e2",
    "seeds_dataset.txt": "1f3f83c0d8485ae9148061389d19628607e3f5660e3d6f40ec9102fb398bb12f",
    "wilt.csv": "77a1c529ceef5441471b768dbe5314ae49af858c161c49a0a604ec69f1ed9071",
    "phoneme.csv": "eacbb9f7a2b2135d067bff28ed7b9adb760f61f5e91f375f91e22e7e42ace24d",
    "phoneme_esl.csv.gz": "a4493b25f47cb9ccdf071ce46e2da703074f242504b85d549561ba3a7b940849",
    "parkinsons.data": "a36116c2deac07895b79ce97a2f99a1b3720ac4892995ff5c3b9ccb397ed2bc5",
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


def _path(name: str) -> Path:
    if path := find(name, f"sha256:{_SHA256[name]}"):
        return path
    raise LarpError(f"No folder of LARP_DATA has {name}. docs/benchmarks.md says where it is from.")


def _letters() -> Dataset:
    table = pd.read_csv(_path("letter-recognition.data"), header=None)
    return Dataset.build(table.iloc[:, 1:], table[0])


def _seeds() -> Dataset:
    table = pd.read_csv(_path("seeds_dataset.txt"), header=None, sep=r"\s+")
    return Dataset.build(table.iloc[:, :-1], table.iloc[:, -1])


def _wilt() -> Dataset:
    table = pd.read_csv(_path("wilt.csv"))
    return Dataset.build(table.drop(columns="class"), table["class"])


def _phoneme() -> Dataset:
    table = pd.read_csv(_path("phoneme.csv"), header=None)
    return Dataset.build(table.iloc[:, :-1], table.iloc[:, -1])


def _timit_phonemes() -> Dataset:
    table = pd.read_csv(_path("phoneme_esl.csv.gz"))
    speakers = table["speaker"]
    return Dataset.build(table.drop(columns=["g", "speaker"]), table["g"], groups=speakers)


def _parkinsons() -> Dataset:
    table = pd.read_csv(_path("parkinsons.data"))
    subjects = table["name"].str.rpartition("_")[0]
    return Dataset.build(table.drop(columns=["name", "status"]), table["status"], groups=subjects)


def _fortunes() -> Dataset:
    quotes = [
        (text, topic)
        for topic in _FORTUNE_TOPICS
        for text in _path(topic).read_text(encoding="latin-1").split("\n%\n")
        if text.strip()
    ]
    table = pd.DataFrame(quotes, columns=["text", "topic"])
    return Dataset.build(table[["text"]], table["topic"])


TABLES = {
    "adult": Table(adult.load, 3000, is_balanced=False),
    "digits": Table(digits.load, 1000, is_balanced=True),
    "fortunes": Table(_fortunes, 1000, is_balanced=True),
    "letters": Table(_letters, 2000, is_balanced=True),
    "phoneme": Table(_phoneme, 3000, is_balanced=False),
    "seeds": Table(_seeds, 1000, is_balanced=True),
    "wilt": Table(_wilt, 3000, is_balanced=False),
    "parkinsons": Table(_parkinsons, 1000, is_balanced=False, set_aside=True),
    "timit-phonemes": Table(_timit_phonemes, 600, is_balanced=True, set_aside=True),
}
