"""What a ranking shows, in sentences that claim no more than its seeds support."""

import math

from lexgraft.reporting.rankings import Ranking, Standing
from lexgraft.reporting.results import Number, Run, distinct, group, mean
from lexgraft.reporting.statistics import ALPHA, MIN_SEEDS
from lexgraft.reporting.wording import capital, count, listed, metric_name, show, show_interval

NEAR_MAJORITY = 0.05
LIKE_BUDGETS = 1.2
LOST = "lost to no swap"
FAULTS = [("graft failed", "graft_failed", 1), ("not converged", "converged", 0)]


class Findings:
    def __init__(self, ranking: Ranking, finals: dict[Run, list[Number]]) -> None:
        self.ranking = ranking
        self.finals = finals
        self.metric = metric_name(ranking.scale.metric)

    def headline(self) -> str:
        ranking = self.ranking
        leader, *others = ranking.contenders
        if others and not ranking.direction:
            return f"Whether a higher {self.metric} is better is not known, so nothing is ranked."
        if math.isnan(leader.estimate.mean):
            return f"The {self.metric} is not a number."
        interval = show_interval(leader.estimate) if leader.estimate.count >= MIN_SEEDS else ""
        score = show(leader.estimate.mean) + (f" (95% interval {interval})" if interval else "")
        if rival := leader.baseline or next(iter(others), None):
            score += f", against {show(rival.estimate.mean)} for {rival.system.name}"
        if others:
            best = "highest" if ranking.direction > 0 else "lowest"
            is_frozen = ranking.scale.family == "lexicons" and not leader.system.origin
            among = count(len(others) + 1, "frozen model" if is_frozen else "model")
            sentence = f"Of {among}, {leader.system.name} has the {best} mean "
            sentence += f"{self.metric}: {score}."
        else:
            sentence = f"{leader.system.name} reaches {self.metric} {score}."
        if self._lost_to_no_swap(leader):
            name = leader.system.name
            graft = f"Even the best graft, {name}," if others else f"The graft {name}"
            sentence = f"{graft} lost to its control: {self.metric} {score}."
        flags = [flag for flag in self.flags(leader) if flag != LOST]
        caveat = f"Caution: {'; '.join(flags)}." if flags else ""
        return " ".join(filter(None, [sentence, self._budgets(), self._verdict(), caveat]))

    def details(self) -> list[str]:
        """Who differs from the baseline, what the controls score, and whose score is in doubt."""
        standings, contenders = self.ranking.standings, self.ranking.contenders
        tested = [one for one in contenders if not math.isnan(one.p) and len(contenders) > 1]
        sentences = [
            f"{capital(outcome)} the baseline: {listed(one.system.name for one in same)}."
            for outcome, same in group(tested, self._outcome).items()
        ]
        if self.ranking.mixes_probes:
            sentences.append("The probes named in brackets may differ in settings or data.")
        if controls := [
            one for one in standings if one not in (*contenders, contenders[0].baseline)
        ]:
            controls.sort(key=lambda one: not one.system.is_control)
            scores = (f"{one.system.name} at {show(one.estimate.mean)}" for one in controls)
            sentences.append(f"For reference: {listed(scores)}.")
        if lost := [one.system.name for one in contenders[1:] if self._lost_to_no_swap(one)]:
            sentences.append(f"Lost to no swap: {listed(lost)}.")
        if near := [one for one in contenders[1:] if self._is_near_majority(one)]:
            names = listed(one.system.name for one in near)
            sentences.append(f"Near the majority baseline or below it: {names}.")
        return sentences

    def flags(self, standing: Standing) -> list[str]:
        """Reasons to doubt a score, to stand beside it."""
        flags = ["not a number"] if math.isnan(standing.estimate.mean) else []
        if self._is_near_majority(standing):
            flags.append("near the majority baseline or below it")
        if standing.system.condition != "model":
            return flags
        if self._lost_to_no_swap(standing):
            flags.append(LOST)
        runs = distinct(number.run for number in standing.numbers)
        numbers = [number for run in runs for number in self.finals[run]]
        for text, metric, bad in FAULTS:
            if hit := {n.run for n in numbers if n.metric == metric and n.value == bad}:
                flags.append(f"{text} in {len(hit)} of {len(runs)} runs" if runs[1:] else text)
        return flags

    def _verdict(self) -> str:
        leader, *others = self.ranking.contenders
        if not others and not leader.baseline:
            return ""
        seeded = [one for one in self.ranking.contenders if None not in one.samples]
        seeds = min((one.estimate.count for one in seeded), default=0)
        if not seeds and (gain := self._gain_over_sample(leader)):
            return f"No seed affects these scores. {gain}"
        if not seeds:
            return "No seed affects these scores, so nothing is tested and no winner is claimed."
        if seeds < MIN_SEEDS:
            some = " for some" if any(one.estimate.count > seeds for one in seeded) else ""
            return f"With only {count(seeds, 'seed')}{some}, no winner is claimed."
        claims = [f"is {self._outcome(leader)} its baseline"] if leader.baseline else []
        if close := self.ranking.close_to_leader():
            names = listed(one.system.name for one in close)
            claims.append(f"cannot be told from {names}, so no winner is claimed")
        elif others:
            claims.append("beats each of the others" if others[1:] else "beats the other")
        return f"Over {seeds} seeds it {', and '.join(claims)}."

    def _lost_to_no_swap(self, standing: Standing) -> bool:
        gains = self._beside(standing, "gain")
        return bool(gains) and mean(gains) < 0

    def _gain_over_sample(self, standing: Standing) -> str:
        if not (gains := self._beside(standing, "gain")):
            return ""
        gain, margin = mean(gains), mean(self._beside(standing, "gain_margin"))
        return (
            f"Its gain over no swap is {show(gain, sign=True)} (95% interval over the test sample: "
            f"{show(gain - margin, sign=True)} to {show(gain + margin, sign=True)})."
        )

    def _beside(self, standing: Standing, metric: str) -> list[Number]:
        """What the same jobs measured of the same scores."""
        return [
            number
            for score in standing.numbers
            for number in self.finals[score.run]
            if (number.metric, number.split, number.system)
            == (metric, score.split, score.run.system)
            and score.system.condition == "model"
            and score.metric not in ("perplexity", "masked_loss")
        ]

    def _budgets(self) -> str:
        """A lexicon that trains for longer is no evidence of a better encoder or start."""
        runs = [number.run for one in self.ranking.contenders for number in one.numbers]
        numbers = [number for run in runs if run.stage == "embed" for number in self.finals[run]]
        tokens = [number.value for number in numbers if number.metric == "tokens"]
        if not tokens or max(tokens) <= LIKE_BUDGETS * min(tokens):
            return ""
        return f"Their budgets differ, from {min(tokens):,.0f} to {max(tokens):,.0f} tokens."

    def _outcome(self, standing: Standing) -> str:
        if not standing.difference or not standing.p < ALPHA:
            return "not shown to differ from"
        gain = self.ranking.direction * standing.difference.mean
        return "better than" if gain > 0 else "worse than" if gain < 0 else "different from"

    def _is_near_majority(self, standing: Standing) -> bool:
        majorities = {
            one.system: one for one in self.ranking.standings if one.system.condition == "majority"
        }
        majority = standing.system.closest(majorities)
        if majority is None or standing.system.is_control or self.ranking.direction <= 0:
            return False
        return standing.estimate.mean < majorities[majority].estimate.mean + NEAR_MAJORITY
