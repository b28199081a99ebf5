import pytest
import yaml

from ckptlab.errors import UserError
from ckptlab.papers.loading import load_paper, load_papers
from papers.making import STUDY, document, paper_of

RATIO = {"kind": "ratio", "of": "para", "against": "sync", "expect": {"at_least": 4}}
FIGURE = {"name": "times", "title": "Times", "where": "Figure 1", "study": "sweep", "of": "sync"}
VALUE = {"what": "sync", "value": 2, "unit": "s", "precision": "about", "where": "Table 1"}


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        (RATIO | {"of": "parra"}, r"claims\[0\] names the method 'parra' of sweep. Did you mean 'para'"),
        (RATIO | {"at": 2}, "is at point 2, but those of sweep are 0 to 1"),
        (RATIO | {"quantity": "bandwith"}, "Did you mean 'bandwidth'"),
        (RATIO | {"expect": {"about": 4}}, "needs a margin"),
        (RATIO | {"expect": {"above": 1, "below": 2}}, "exactly one of"),
        (RATIO | {"expect": {"equals": 4}}, "only a count has"),
        (RATIO | {"expct": 1}, "Did you mean 'expect'"),
        (RATIO | {"study": "gysela-week-4"}, "Did you mean 'gysela-weak-4'"),
        (RATIO | {"kind": "spread", "rounds": 5}, "needs at least 20"),
        (RATIO | {"kind": "trend", "at": 1}, "two or more in at"),
        (RATIO | {"scale": "large"}, "Use published, any"),
        (RATIO | {"quantity": "slowdown"}, "needs load"),
        (RATIO | {"against": "para"}, "with itself"),
        ({}, "needs kind"),
    ],
)
def test_a_faulty_claim_is_refused_with_its_place_and_cause(tmp_path, claim, message):
    with pytest.raises(UserError, match=f"^mine.yaml: .*{message}"):
        paper_of(tmp_path, claim)


def test_a_published_value_in_another_unit_than_its_figure_is_refused(tmp_path):
    value = VALUE | {"unit": "ms", "figure": "times", "of": "sync", "at": 0}
    with pytest.raises(UserError, match="its figure is in s"):
        paper_of(tmp_path, RATIO, figures=[FIGURE], values=[value])


def test_papers_in_the_working_folder_are_known_and_find_a_study_beside_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "papers" / "studies").mkdir(parents=True)
    (tmp_path / "papers" / "studies" / "own.yaml").write_text(yaml.safe_dump(STUDY))
    (tmp_path / "papers" / "mine.yaml").write_text(yaml.safe_dump(document(RATIO | {"study": "studies/own.yaml"})))
    assert "mine" in [paper.name for paper in load_papers()]
    assert list(load_paper("mine").commands.values()) == ["ckptlab run papers/studies/own.yaml"]
