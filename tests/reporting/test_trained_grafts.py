"""How the report names a graft that goes on training, in its own entry or in another."""

from grafting import cipher
from lexgraft.reporting.rankings import rank
from lexgraft.reporting.results import load_results
from running import run_study


def test_a_graft_is_ranked_in_its_language_before_and_after_training(tmp_path):
    text = tmp_path / "xx.txt"
    text.write_text("\n".join(l2 for _, l2 in cipher.pairs(200, seed=3)), "utf-8")
    parallel = cipher.write_pairs(tmp_path / "pairs.tsv", cipher.pairs(600))
    graft = {"encoders": "model", "language": "xx", "init": "translations", "parallel": parallel}
    brief = {"tokens": 200, "evaluations": 1}
    goes_on = {"encoders": "model/graft", "language": "xx", "init": "keep", "freeze": "nothing"}
    config = {
        "study": "grafts",
        "seeds": [0],
        "export": "none",
        "languages": {"xx": {"text": str(text)}},
        "encoders": {"model": cipher.checkpoint(tmp_path / "model", "distilbert")},
        "embeddings": {"graft": graft, "trained": graft | brief, "more": goes_on | brief},
    }
    rankings = rank(load_results(run_study(config, tmp_path).request))
    headings = {
        one.system.name: ranking.title for ranking in rankings for one in ranking.contenders
    }
    assert {heading.partition(":")[0] for heading in headings.values()} == {"xx"}, headings
    assert headings["model/trained@0"] == headings["model/graft"]
    assert {"model/trained", "model/graft/more (continued training)"} <= headings.keys()
