"""What a reader must know before trusting the numbers."""

from collections.abc import Iterable

from lexgraft.reporting.results import Results, Run, by_system, distinct, group, mean
from lexgraft.reporting.statistics import MIN_SEEDS
from lexgraft.reporting.wording import count, listed, subject


def study_cautions(results: Results) -> list[str]:
    runs = results.runs
    return [
        *_generated(runs),
        *_few_seeds(runs),
        *_failed_grafts(results),
        *_grafts_below_no_swap(results),
        *_meaning_unchecked(runs),
        *_unscored(runs),
        *_kept_copies(runs),
        *_dropped(runs),
        *mixed_conditions(runs),
        *_accepted(runs),
        *_warnings(runs),
    ]


def mixed_conditions(runs: Iterable[Run]) -> list[str]:
    """Differences in precision within a kind of job, and in package versions, among these runs."""
    jobs = distinct(upstream for run in runs for upstream in run.lineage)
    sentences = []
    # Scoring is always in fp32, so only jobs of one script are set against each other.
    for (stage, _), same in group(jobs, lambda j: (j.stage, j.manifest.get("script"))).items():
        precisions = group(same, lambda run: run.manifest.get("precision"))
        precisions.pop(None, None)
        if len(precisions) > 1:
            shares = (f"{name} in {count(len(used), 'job')}" for name, used in precisions.items())
            sentences.append(f"Mixed precision: the {stage} stage ran with {listed(shares)}.")
    versions = sorted({pair for run in jobs for pair in run.manifest["packages"].items()})
    mixed = [
        f"{package} {' and '.join(version for _, version in pairs)}"
        for package, pairs in group(versions, lambda pair: pair[0]).items()
        if len(pairs) > 1
    ]
    return sentences + ([f"Mixed versions: jobs ran with {'; '.join(mixed)}."] if mixed else [])


def _accepted(runs: list[Run]) -> list[str]:
    jobs = distinct(run for run in runs if "accepted" in run.manifest)
    if not jobs:
        return []
    return [
        f"An earlier version of lexgraft's code computed {count(len(jobs), 'job')}, kept with "
        f"`lexgraft accept`, in {listed(run.stage for run in jobs)}. The Cost section lists them."
    ]


def _generated(runs: list[Run]) -> list[str]:
    # A tokenizer's job has no text of its own, and may be labelled with several languages.
    corpora = [
        run for run in runs if run.stage == "corpus" and {"splits", "generated"} & {*run.facts}
    ]
    generated = {run.labels.language: None for run in corpora if run.facts.get("generated")}
    if not generated:
        return []
    if all(run.labels.language in generated for run in corpora):
        return [
            f"All the languages of this study are generated: {listed(generated)}. "
            "Its scores say nothing yet about natural languages."
        ]
    return [f"These languages are generated, not natural: {listed(generated, most=12)}."]


def _few_seeds(runs: list[Run]) -> list[str]:
    seeds = {run.labels.seed for run in runs} - {None}
    if not 0 < len(seeds) < MIN_SEEDS:
        return []
    return [
        f"This study has {count(len(seeds), 'seed')}, too few to tell a difference from chance, "
        f"so the report claims no winner. It tests differences from {MIN_SEEDS} seeds on."
    ]


def _failed_grafts(results: Results) -> list[str]:
    checks = by_system(number for number in results.numbers if number.metric == "graft_failed")
    failed = [
        f"{system.name} in {failures} of {count(len(same), 'run')}"
        for system, same in checks.items()
        if (failures := sum(number.value > 0 for number in same))
    ]
    if not failed:
        return []
    return [
        f"The graft failed for {listed(failed)}: by a check that needs no labels, the new "
        "lexicon does not line up with the encoder's own. Do not rely on those runs."
    ]


def _grafts_below_no_swap(results: Results) -> list[str]:
    gains = (n for n in results.numbers if (n.metric, n.split) == ("gain", "test"))
    lost = [
        f"{system.name} on {subject(task, language) if task else 'held-out translations'}"
        for (system, task, language), same in group(
            gains, lambda n: (n.system, n.task, n.language)
        ).items()
        if mean(same) < 0
    ]
    if not lost:
        return []
    return [f"These grafts score below the same model with no swap: {listed(lost)}."]


def _meaning_unchecked(runs: list[Run]) -> list[str]:
    swapped = {run.inputs.get("lexicon") for run in runs if run.stage == "swap"}
    names = [
        run.name
        for run in runs
        if run.facts.get("meaning_checked") is False
        and (run in swapped or run.manifest["script"] == "graft")
    ]
    if not names:
        return []
    return [
        f"Meaning was not checked for {listed(names)}. That takes some 400 sentence pairs or "
        "more under `parallel`."
    ]


def _unscored(runs: list[Run]) -> list[str]:
    unscored = [run.name for run in runs if run.facts.get("scored") is False]
    if not unscored:
        return []
    return [f"Exported but unscored, for want of test data in the language: {listed(unscored)}."]


def _kept_copies(runs: list[Run]) -> list[str]:
    kept = [(pair, run.name) for run in runs for pair in run.facts.get("kept_copies", {}).items()]
    return [
        f"{listed(name for _, name in same)}: `keep_copies` keeps the {cause} ({number:,}), "
        "so these scores may be better than on unseen text."
        for (cause, number), same in group(kept, lambda found: found[0]).items()
    ]


def _dropped(runs: list[Run]) -> list[str]:
    names = [run.name for run in runs if any(run.facts.get("dropped", {}).values())]
    if not names:
        return []
    return [f"Rows were dropped from {listed(names)}. The Data section counts them by cause."]


def _warnings(runs: list[Run]) -> list[str]:
    warned = [(text, run.name) for run in runs for text in run.facts.get("warnings", [])]
    return [
        f"{listed(name for _, name in same)}: {text}"
        for text, same in group(warned, lambda pair: pair[0]).items()
    ]
