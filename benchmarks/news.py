"""Curate NoisyAG-News before and after a spot check, and train text models on each release.

The spot check's answers are the corpus's own labels.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from transformers import AutoModel, AutoTokenizer

import larp
from benchmarks.markdown import print_table
from benchmarks.spot_check import noisy_news
from benchmarks.studies import scratch_home
from benchmarks.tables import path_of
from larp.arrays import Floats, Mask
from larp.report.news import noise_news

_SENTENCE_MODEL, _BATCH = "sentence-transformers/all-MiniLM-L6-v2", 64
_SEEDS = (0, 1, 2)


def main() -> None:
    news, test = noisy_news(), pd.read_csv(path_of("ag-news-test.csv.gz"))
    vectors, test_vectors = embed(news.text), embed(test.text)
    wrong = (news.label != news.true_label).to_numpy()
    kept = {"no filter": np.ones(len(news), dtype=bool), "exactly the wrong rows": ~wrong}
    with scratch_home() as folder:
        for seed in _SEEDS:
            kept[f"after a spot check, seed {seed}"] = curate(news, folder / f"news-{seed}", seed)
    results = {
        name: {
            "dropped": 100 * np.mean(~keep),
            "wrong in the release": 100 * wrong[keep].mean(),
            "test error": 100 * mean_error(news[keep], vectors[keep], test, test_vectors),
        }
        for name, keep in kept.items()
    }
    print_table("NoisyAG-News, in %", pd.DataFrame(results).T.rename_axis("filter"), decimals=1)


def curate(news: pd.DataFrame, out: Path, seed: int) -> Mask:
    first = larp.curate(news[["text", "label"]], out=out, seed=seed)
    file = out.with_name(f"{out.name}-review") / "spot-check.csv"
    sheet = pd.read_csv(file)
    sheet.assign(true_label=news.true_label[sheet.row].array).to_csv(file, index=False)
    second = larp.curate(news[["text", "label"]], out=out, seed=seed, update=True)
    assert second.noise is not None
    print(f"Seed {seed}: version 1 drops {first.decision.dropped}.", *noise_news(second.noise))
    return pd.read_csv(second.folder / "decisions.csv").keep.to_numpy()


def embed(texts: pd.Series) -> Floats:
    tokenizer = AutoTokenizer.from_pretrained(_SENTENCE_MODEL)
    model, order = AutoModel.from_pretrained(_SENTENCE_MODEL), texts.str.len().argsort().to_numpy()
    vectors = np.zeros((len(texts), model.config.hidden_size), dtype=np.float32)
    for rows in np.array_split(order, len(order) // _BATCH):
        batch = tokenizer(
            texts.iloc[rows].tolist(), padding=True, truncation=True, return_tensors="pt"
        )
        with torch.inference_mode():
            sums = (model(**batch).last_hidden_state * batch.attention_mask[..., None]).sum(dim=1)
        vectors[rows] = torch.nn.functional.normalize(sums)
    return vectors


def mean_error(train: pd.DataFrame, vectors: Floats, test: pd.DataFrame, queries: Floats) -> float:
    words = TfidfVectorizer(sublinear_tf=True).fit(train.text)
    as_words = words.transform(train.text), words.transform(test.text)
    learners = [
        (LinearSVC(), as_words),
        (MultinomialNB(), as_words),
        (LogisticRegression(max_iter=500), (vectors, queries)),
        (KNeighborsClassifier(), (vectors, queries)),
    ]
    right = [each.fit(X, train.label).score(held, test.label) for each, (X, held) in learners]
    return 1 - float(np.mean(right))


if __name__ == "__main__":
    main()
