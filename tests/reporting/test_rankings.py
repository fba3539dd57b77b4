import math

import pytest
from scipy import stats

from lexgraft.reporting.cautions import study_cautions
from reporting.stores import row

GOOD, FAIR, RANDOM = [100.0, 101.5, 100.7], [115.0, 114.2, 116.1], [131.0, 132.7, 131.6]


def names(findings):
    return [one.system.name for one in findings.ranking.standings]


def baselines(findings):
    standings = findings.ranking.standings
    return {one.system.name: one.baseline.system.name for one in standings if one.baseline}


def three_encoders(store):
    store.lexicons("none", RANDOM, random_encoder=True)
    store.lexicons("fair", FAIR)
    store.lexicons("good", GOOD)


def test_differences_from_the_random_encoder_are_paired_and_corrected(store):
    three_encoders(store)
    (findings,) = store.findings
    good, fair, _ = findings.ranking.standings
    assert names(findings) == ["good/english", "fair/english", "none/english (random encoder)"]
    assert good.p == pytest.approx(2 * stats.ttest_rel(GOOD, RANDOM).pvalue)
    assert fair.p == pytest.approx(stats.ttest_rel(FAIR, RANDOM).pvalue)
    assert "is better than its baseline, and beats the other" in findings.headline()


def test_the_config_can_name_the_baseline(store):
    three_encoders(store)
    store.settings = {"baseline": ["elsewhere", "good"]}
    (findings,) = store.findings
    assert baselines(findings)["fair/english"] == "good/english"
    assert "Worse than the baseline: fair/english." in findings.details()


def test_a_leader_behind_the_baseline_is_said_to_be(store):
    store.lexicons("none", GOOD, random_encoder=True)
    store.lexicons("a", FAIR)
    store.lexicons("b", RANDOM)
    assert "is worse than its baseline" in store.findings[0].headline()


def test_a_random_encoder_that_is_fine_tuned_whole_is_training_from_scratch(store):
    for name, freeze in (("frozen", ["encoder"]), ("whole", [])):
        labels = {"encoder": "none", "finetuning": name, "random_encoder": True, "seed": 0}
        store.add("finetune", manifest={"settings": {"freeze": freeze}}, **labels)
    assert [run.system.origin for run in store.results.runs] == ["random encoder", "from scratch"]


def test_no_winner_within_the_spread(store):
    store.lexicons("a", [100, 110, 105])
    store.lexicons("b", [108, 102, 107])
    assert "cannot be told from b/english, so no winner" in store.findings[0].headline()


@pytest.mark.parametrize("seeds", [1, 2])
def test_repeats_do_not_make_up_for_too_few_seeds(store, seeds):
    for repeat in range(5):
        store.lexicons("a", [100 + repeat, 102 + repeat][:seeds], repeat=repeat)
        store.lexicons("b", [900 + repeat, 903 + repeat][:seeds], repeat=repeat)
    (findings,) = store.findings
    assert findings.ranking.standings[0].samples == dict([(0, 102), (1, 104)][:seeds])
    assert "no winner is claimed" in findings.headline()
    assert "claims no winner" in study_cautions(store.results)[0]


def test_seeds_that_share_one_job_are_one_sample(store):
    labels = {"encoder": "hub", "task": "search", "language": "es"}
    id_ = store.add("finetune", [row("accuracy", 0.5)], seed=0, **labels)
    store.name(id_, seed=1, **labels)
    store.name(id_, seed=2, **labels)
    estimate = store.findings[0].ranking.standings[0].estimate
    assert estimate.count == 1
    assert math.isnan(estimate.low)


@pytest.mark.parametrize(
    "other", [{"test_set": "u"}, {"supervision": "few-shot"}, {"shots": 8}, {"language": "ja"}]
)
def test_scores_that_cannot_be_compared_share_no_ranking(store, other):
    store.swap([row("accuracy", 0.6)])
    store.swap([row("accuracy", 0.9)], encoder="other", **other)
    first, second = store.findings
    assert (names(first), names(second)) == (["bert/tagger/spanish"], ["other/tagger/spanish"])
    assert first.ranking.title != second.ranking.title


def test_masked_and_causal_scores_share_no_ranking(store):
    store.lexicons("a", GOOD)
    store.lexicons("b", [3.0, 3.1, 3.2], metric="masked_loss")
    assert [one.ranking.title for one in store.findings] == ["en: perplexity", "en: masked loss"]


def test_each_swap_meets_its_own_control_and_each_control_stands_once(store):
    for encoder, unswapped in [("bert", 0.2), ("small", 0.1)]:
        for lexicon, score in [("overlap", 0.6), ("aligned", 0.7)]:
            controls = {"model": score + unswapped, "no-swap": unswapped, "majority": 0.15}
            rows = [row("accuracy", value, condition=name) for name, value in controls.items()]
            store.swap(rows, encoder=encoder, embeddings=lexicon)
    labels = {"finetuning": "tagger", "task": "pos", "language": "es", "test_set": "t", "seed": 0}
    for encoder, score in [("bert", 0.2), ("multilingual", 0.95)]:
        rows = [row("accuracy", score)]
        store.add("finetune", rows, encoder=encoder, supervision="zero-shot", **labels)
    (findings,) = store.findings
    assert names(findings)[0] == "multilingual/tagger"
    assert names(findings)[5:] == ["bert/tagger (no-swap)", "majority", "small/tagger (no-swap)"]
    assert baselines(findings) == {
        f"{encoder}/tagger/{lexicon}": f"{encoder}/tagger (no-swap)"
        for encoder in ("bert", "small")
        for lexicon in ("overlap", "aligned")
    }


def test_continued_training_is_compared_with_training_from_scratch(store):
    three_encoders(store)
    thawed = {"embeddings": "thawed", "trains_encoder": True}
    store.lexicons("none", [75, 76, 77], random_encoder=True, **thawed)
    store.lexicons("good", [70, 72, 71], **thawed)
    (findings,) = store.findings
    assert baselines(findings) == {
        "good/thawed (continued training)": "none/thawed (from scratch)",
        "good/english": "none/english (random encoder)",
        "fair/english": "none/english (random encoder)",
    }
    assert findings.headline().startswith("Of 2 frozen models, good/english has the lowest")


@pytest.mark.parametrize(("score", "flagged"), [(0.30, True), (0.36, True), (0.5, False)])
def test_a_score_near_the_majority_is_flagged_beside_the_number(store, score, flagged):
    store.swap([row("accuracy", score), row("accuracy", 0.34, condition="majority")])
    assert ("near the majority baseline" in store.findings[0].headline()) == flagged


def test_a_failed_graft_is_flagged_beside_the_number_and_at_the_top(store):
    for seed in range(3):
        store.swap([row("accuracy", 0.6), row("graft_failed", seed == 1, None)], seed=seed)
    assert "graft failed in 1 of 3 runs" in store.findings[0].headline()
    assert study_cautions(store.results)[0].startswith("The graft failed for bert/tagger/spanish")


def test_a_diverged_run_comes_last(store):
    store.lexicons("a", [math.nan, 90, 90])
    store.lexicons("b", FAIR)
    (findings,) = store.findings
    assert names(findings) == ["b/english", "a/english"]
    assert findings.flags(findings.ranking.standings[1]) == ["not a number"]


def test_a_job_chooses_its_main_metric_and_an_unknown_one_has_no_winner(store):
    for encoder in "ab":
        rows = [row("f1", 0.5), row("oddness", ord(encoder))]
        store.swap(rows, encoder=encoder, facts={"metric": "oddness"})
    assert "nothing is ranked" in store.findings[0].headline()


def test_a_probe_is_ranked_at_its_dev_layer_and_without_its_control_task(store):
    rows = [row("accuracy", 0.99, layer=3), row("accuracy", 0.9), row("best_layer", 2)]
    rows += [row("accuracy", 0.95, condition="control-task")]
    rows += [row("accuracy", 0.7, condition="random-weights")]
    store.add("probe", rows, encoder="bert", probe="syntax", task="pos", language="en", seed=0)
    majority = [row("accuracy", 0.2, condition="majority")]
    store.add("probe", majority, probe="syntax", task="pos", language="en")
    (findings,) = store.findings
    assert [one.estimate.mean for one in findings.ranking.standings] == [0.9, 0.7, 0.2]
    assert baselines(findings) == {"bert": "bert (random-weights)"}


def test_controls_that_use_no_model_are_merged_only_when_equal(store):
    for encoder in ("bert", "gpt"):
        for probe, static in [("linear", 0.6), ("mlp", 0.7)]:
            rows = [row("accuracy", static, condition="static")]
            rows += [row("accuracy", 0.2, condition="majority")]
            store.add("probe", rows, encoder=encoder, probe=probe, task="pos", seed=0)
    assert names(store.findings[0]) == ["[mlp] (static)", "[linear] (static)", "majority"]


def test_mixed_precision_and_versions_are_flagged(store):
    store.lexicons("a", GOOD)
    assert study_cautions(store.results) == []
    store.add("embed", manifest={"precision": "bf16", "packages": {"torch": "2.14.0"}})
    assert study_cautions(store.results) == [
        "Mixed precision: the embed stage ran with fp32 in 3 jobs and bf16 in 1 job.",
        "Mixed versions: jobs ran with torch 2.13.0 and 2.14.0.",
    ]


def test_generated_languages_are_named(store):
    store.add("corpus", facts={"generated": True, "splits": {}}, language="nesting")
    store.add("corpus", facts={"vocab_size": 9}, language="nesting+flat")
    assert study_cautions(store.results)[0].startswith("All the languages of this study are gen")
    store.add("corpus", facts={"splits": {}}, language="en")
    assert study_cautions(store.results) == ["These languages are generated, not natural: nesting."]


def test_scoring_in_fp32_after_training_in_bf16_is_not_mixed_precision(store):
    store.add("finetune", manifest={"script": "finetune", "precision": "bf16"})
    store.add("finetune", manifest={"script": "score", "precision": "fp32"})
    assert study_cautions(store.results) == []


@pytest.mark.parametrize(("tokens", "is_said"), [(1010, False), (6000, True)])
def test_unequal_budgets_are_named_in_the_finding(store, tokens, is_said):
    for name, seen in [("a", 1000), ("b", tokens)]:
        store.add("embed", [row("perplexity", 90), row("tokens", seen, "train")], encoder=name)
    assert ("budgets differ, from 1,000 to" in store.findings[0].headline()) == is_said


def test_models_under_different_probes_are_said_to_be(store):
    store.add("probe", [row("accuracy", 0.9)], encoder="a", probe="whole")
    store.add("probe", [row("accuracy", 0.8)], encoder="b", probe="sampled")
    (findings,) = store.findings
    assert names(findings) == ["a [whole]", "b [sampled]"]
    assert "may differ in settings" in findings.details()[0]
