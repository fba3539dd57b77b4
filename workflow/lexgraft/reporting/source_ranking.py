"""Ranks candidate source languages for a target, by a ranker fitted on the study's own scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lexgraft.reporting.rankings import main_scores
from lexgraft.reporting.results import Results, by_system, group, mean

# A study has a few dozen pairs of languages: too few for trees, or for tuning this.
RIDGE = 1.0
TOP = 3
BEST_RELEVANCE = 10


@dataclass
class Transfers:
    features: pd.DataFrame
    """By target and source."""
    scores: pd.Series
    """Zero-shot, for the pairs that the study scored."""

    def weights(self, without: str, features: Sequence[str]) -> pd.Series:
        """Of a ridge regression, on the pairs in which this language has no part."""
        pairs = [pair for pair in self.scores.index if without not in pair]
        x = standardised(self.features.loc[pairs, list(features)]).to_numpy()
        y = standardised(self.scores.loc[pairs].to_frame()).to_numpy()[:, 0]
        return pd.Series(np.linalg.solve(x.T @ x + RIDGE * np.eye(x.shape[1]), x.T @ y), features)

    def reasons(self, target: str, features: Sequence[str] | None = None) -> pd.DataFrame:
        """What each feature adds to each candidate's predicted score. The best comes first."""
        weights = self.weights(target, features or list(self.features))
        parts = standardised(self.features.loc[[target], weights.index]).loc[target] * weights
        return parts.loc[parts.sum(axis=1).sort_values(ascending=False, kind="stable").index]

    def left_out(self, features: Sequence[str] | None = None) -> dict[str, float]:
        """NDCG for each target, from a ranker that saw it neither as target nor as source."""
        return {
            target: ndcg(self.reasons(target, features).sum(axis=1)[own.index], own)
            for target in self.scores.index.unique("target")
            if len(own := self.scores.loc[target]) > 1
        }

    def quality(self) -> pd.DataFrame:
        """NDCG by target: of the ranker, of each feature alone from the best down, of chance."""
        alone = pd.DataFrame({name: self.left_out([name]) for name in self.features})
        chance = {t: ndcg(0 * self.scores.loc[t], self.scores.loc[t]) for t in alone.index}
        alone = alone[alone.mean().sort_values(ascending=False, kind="stable").index]
        both = [pd.Series(self.left_out(), name="ranker"), alone, pd.Series(chance, name="chance")]
        return pd.concat(both, axis=1)


def standardised(table: pd.DataFrame) -> pd.DataFrame:
    """Among each target's candidates. What is unknown, or the same for all, counts as average."""
    targets = table.groupby(level="target")
    spread = targets.transform("std", ddof=0)
    return ((table - targets.transform("mean")) / spread.where(spread > 1e-12)).fillna(0)


def ndcg(predicted: pd.Series, actual: pd.Series) -> float:
    """At rank 3. The best source has relevance 10, the next 9; tied predictions share gains."""
    relevance = (BEST_RELEVANCE + 1 - actual.rank(ascending=False, method="min")).clip(lower=0)
    gains = 2**relevance - 1
    shared = gains.groupby(predicted).transform("mean")
    found = shared[predicted.sort_values(ascending=False).index].to_numpy()[:TOP]
    discounts = 1 / np.log2(np.arange(len(found)) + 2)
    return float(found @ discounts / (np.sort(gains)[::-1][:TOP] @ discounts))


def transfers(results: Results) -> Transfers | None:
    """None if the study ranks no sources. A pair that has several models counts its best."""
    job = next((run for run in results.runs if run.labels.ranks), None)
    if job is None:
        return None
    features = pd.read_parquet(job.folder / "features.parquet").set_index(["target", "source"])
    numbers = main_scores(
        number
        for number in results.numbers
        if number.is_final
        and number.system.condition == "model"
        and number.run.labels.finetuning in job.labels.ranks
        and number.run.labels.supervision == "zero-shot"
        and number.run.labels.trained_on
    )
    pairs = group(numbers, lambda number: (number.language, number.run.labels.trained_on[0]))
    best = {pair: max(map(mean, by_system(same).values())) for pair, same in pairs.items()}
    scores = pd.Series([best.get(pair) for pair in features.index], features.index, dtype=float)
    return Transfers(features.dropna(axis=1, how="all").sort_index(), scores.dropna().sort_index())


def verdict(quality: pd.DataFrame) -> str:
    means = quality.mean()
    return (
        f"With each of {len(quality)} languages left out in turn, the ranker's NDCG@{TOP} is "
        f"{means['ranker']:.3f}. The best single feature, {means.index[1]}, has "
        f"{means.iloc[1]:.3f}, and a random order {means['chance']:.3f}."
    )


def ranked_rows(known: Transfers, target: str) -> list[dict[str, object]]:
    rows = []
    for rank, (source, parts) in enumerate(known.reasons(target).iterrows(), 1):
        values = known.features.loc[target, source]
        largest = parts[parts.abs().sort_values(ascending=False).index[:TOP]]
        reasons = [
            f"{name} {values[name]:.3g} ({part:+.2f})" for name, part in largest.items() if part
        ]
        rows.append(
            {
                "Rank": rank,
                "Source": source,
                "Predicted": parts.sum(),
                "Measured": known.scores.get((target, source), np.nan),
                "Reasons": ", ".join(reasons),
            }
        )
    return rows
