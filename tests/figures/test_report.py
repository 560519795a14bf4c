import re

import pytest

import studio
from studio.figures.report import report
from studio.progress import silent
from studio.workspace.workspace import Workspace


@pytest.mark.parametrize(
    ("measure", "best", "form"), [("identification", "max", ".2%"), ("neighbours", "min", ".4f")]
)
def test_a_whole_table_has_the_best_of_evaluates_scores_in_bold(dag, measure, best, form):
    few = studio.open_collection().select(range(24))
    table = report(Workspace(dag, few), [0], measure, "", silent)[measure]
    scores = studio.evaluate(dag, few, measures=measure)
    assert table.data["value"].tolist() == scores["value"].tolist()
    first = scores["value"][scores["measure"] == scores["measure"][0]]
    bold = re.findall(r"\\textbf\{(.*?)\}", whole := table.latex(whole=True))
    assert bold[0] == f"{first.agg(best):{form}}".replace("%", r"\%") and len(bold) < len(scores)
    assert r"\caption{" in whole and "textbf" not in table.latex()
