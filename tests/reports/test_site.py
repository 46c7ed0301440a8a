import re
import shutil
from pathlib import Path

import pytest

from harbench.datasets import registry
from harbench.reports.site.dataset_index import licence_kind, placements
from harbench.reports.site.pareto import Point, pareto_front, pareto_plot
from tests.support.leaderboard import NAMES, made, tree
from tests.support.site import broken_links, rows_in, tab


def test_every_link_leads_somewhere_and_the_pages_link_to_each_other(site):
    assert broken_links(site) == []
    pages = ("boards/self/hapt-activity.html", "cards/hapt.html", "models/forest.html", "index.html#small")
    for page in pages:
        text = (site / page.partition("#")[0]).read_text("utf-8")
        assert all(f'{other}"' in text for other in pages if other != page), page


def test_a_suites_tab_hides_no_better_model_and_no_caveat(site):
    small = tab(site, "small")
    rows = {row.split()[0]: row for row in rows_in(small)}
    assert rows["1"].startswith("1 strong developed on some of this test data")
    assert "strong was scored on hapt, usc_had a few times" in small
    assert rows["2"].startswith("2 forest") and re.search(r"3 of 5 \S+ 2 of 4", rows["2"])
    assert "1.000 1 of 5" in rows["svm"] and "it has 1 of the 2 runs" in rows["svm"]
    assert "Machine 2 is Another" in small and rows["4"].endswith("2 rescored")
    assert "No model has run all of this suite" in tab(site, "empty")


def test_every_dataset_has_a_page_with_its_card_picture_and_boards(site):
    assert {path.stem for path in site.glob("cards/*.html")} == {*NAMES, "index"}
    hapt, pamap2 = ((site / f"cards/{name}.html").read_text("utf-8") for name in ("hapt", "pamap2"))
    assert "<h3>Licence</h3>" in hapt and any(row.startswith("1 svm") for row in rows_in(hapt))
    assert any(row.startswith("hapt:cross from dsads cross 3") for row in rows_in(hapt))
    assert 'src="../cards/pictures/pamap2.png"' in pamap2 and "No model has a result" in pamap2


def test_a_rebuild_removes_only_its_own_pages_and_links_a_manual_that_is_there(bench, site):
    assert "manual/" not in (site / "index.html").read_text("utf-8")
    (site / "manual").mkdir()
    (site / "manual/index.html").write_text("mine")
    shutil.rmtree("leaderboards/records/knn")
    bench.run("leaderboard", "--site", "site")
    assert tree("site")["manual/index.html"] == b"mine" and "models/knn.html" not in tree("site")
    assert 'href="manual/index.html"' in (site / "index.html").read_text("utf-8")


def test_a_users_own_pages_are_not_overwritten(bench):
    bench.submit(made())
    Path("index.html").write_text("mine")
    assert "not from an earlier site" in bench.run("leaderboard", "--site", ".", ok=False)
    assert Path("index.html").read_text() == "mine"


def test_the_pareto_front_is_named_in_the_plot():
    points = [
        *(Point("slow", 100, 0.9), Point("beaten", 10, 0.7), Point("quick", 1, 0.8)),
        *(Point("dearer", 200, 0.9), Point("blind", 0.01, 0.1), Point("twin", 1, 0.79)),
    ]
    assert [point.name for point in pareto_front(points)] == ["blind", "quick", "slow"]
    plot = pareto_plot(points, "Latency, ms")
    assert re.findall('class="name front"[^>]*>(.*)<', plot.svg) == ["slow", "quick"]
    assert "Too low to be shown: blind (0.100)" in plot.caption


@pytest.mark.parametrize(
    ("name", "licence", "worn"),
    [
        ("hapt", "conflicting or unclear", ["waist"]),
        ("dsads", "CC BY", ["arm", "leg", "torso"]),
        ("motionsense", "MIT", ["pocket"]),
        ("selfback", "none stated", ["thigh", "wrist"]),
        ("chest_accel", "CC BY, unconfirmed", ["chest"]),
        ("casas_aruba", "conflicting or unclear", []),
        ("utkinect", "none stated", []),
    ],
)
def test_the_catalogue_files_a_dataset_under_its_licence_and_placements(name, licence, worn):
    description = registry.converter(name).description
    assert (licence_kind(description.licence), placements(description)) == (licence, worn)
