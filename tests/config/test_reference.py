from pathlib import Path

from lexgraft.config.reference import reference


def test_the_page_has_not_drifted():
    page = (Path(__file__).parents[2] / "docs/config.md").read_text(encoding="utf-8")
    assert page == reference(), "run `python -m lexgraft.config.reference`"


def test_every_setting_is_explained():
    assert [row for row in reference().splitlines() if row.endswith("|  |")] == []
