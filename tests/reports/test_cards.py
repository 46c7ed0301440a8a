import re
from collections import Counter

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from harbench.datasets import registry
from harbench.hub.convert import write_tables
from harbench.reports.cards.card import best_card, card_sections, dataset_card, picture_path
from harbench.reports.cards.catalogue import folder_text, may_be_pictured
from harbench.reports.cards.facts import FACTS_FOLDER, shipped_facts
from harbench.reports.markdown import markdown_blocks
from harbench.schema import Download, SlidingTask, Source
from harbench.schema.description import CHECKED_ON
from tests.support import data
from tests.support.catalogue import CONVERTERS
from tests.support.cli import harbench

CARDS = data.ROOT / "cards"
DESCRIPTIONS = [converter.description for converter in CONVERTERS.values()]
PICTURES = {path.relative_to(CARDS).as_posix() for path in CARDS.glob("pictures/*")}


def committed(name):
    return (CARDS / f"{name}.md").read_text(encoding="utf-8")


def sections_of(*copy):
    return {heading: markdown_blocks(blocks) for heading, blocks in card_sections(*copy).items()}


def generated_copy(name, folder):
    """The manifest of two generated recordings of 1,800 rows, stored as that dataset."""
    description = replace(registry.converter(name).description, channels=data.imu_description().channels)
    return write_tables(description, data.imu_recordings(subjects=2), Counter(), folder)


def test_no_card_is_stale():
    fresh = folder_text(DESCRIPTIONS, PICTURES)
    held = {path.name: committed(path.stem) for path in CARDS.glob("*.md")}
    stale = sorted(name for name in fresh | held if fresh.get(name) != held.get(name))
    assert not stale, "run python ci/cards.py --text-only"


def test_facts_and_pictures_belong_to_datasets_that_may_have_them():
    assert {path.stem for path in FACTS_FOLDER.glob("*")} == {d.id for d in DESCRIPTIONS if shipped_facts(d)}
    allowed = [description for description in DESCRIPTIONS if may_be_pictured(description)]
    assert (
        {picture_path(d) for d in allowed if shipped_facts(d)} <= PICTURES <= set(map(picture_path, allowed))
    )
    assert not may_be_pictured(CONVERTERS["wharf"].description)


def test_the_catalogue_leads_to_every_card():
    linked = set(re.findall(r"\]\((\w+)\.md\)", committed("README")))
    assert {d.id for d in DESCRIPTIONS if d.family != "casas_hh_2025"} | {"casas_hh101"} <= linked
    assert linked <= set(CONVERTERS)


def test_each_card_says_what_was_checked_and_whose_copy_a_source_is():
    for description in DESCRIPTIONS:
        sections = sections_of(description)
        assert f"checked on {CHECKED_ON[description.checked_on]}.**" in sections[""]
        owners = re.findall(r"^\| (The publisher|A third party's copy) \|", sections["Sources"], re.MULTILINE)
        assert [owner != "The publisher" for owner in owners] == [s.third_party for s in description.sources]
        assert ("Audit findings" in sections) == (description.checked_on == "complete")


def test_info_prints_the_card_without_data(home):
    card = harbench("info", "HAPT", "--card", encoding="utf-8").stdout
    assert card == re.sub(r"!\[.*\n\n", "", committed("hapt"))
    assert "| rows of imu | 1,122,772 | 1,122,772 |" in card and "@article{" in card
    assert not list(home.glob("datasets/*"))


def test_an_excerpt_never_replaces_the_figures_of_the_complete_data(tmp_path):
    description, excerpt = registry.converter("hapt").description, generated_copy("hapt", tmp_path)
    assert best_card(description, excerpt) == dataset_card(description)


@pytest.mark.parametrize("name", ["hapt", "pamap2"])
def test_an_excerpts_figures_are_called_its_own(name, tmp_path):
    description, excerpt = registry.converter(name).description, generated_copy(name, tmp_path)
    sections = sections_of(description, excerpt)
    content = sections["Content in this copy"]
    assert "not of the dataset" in content and "measured on the complete data" not in content
    assert f"| rows of imu | 3,600 | {description.published.rows['imu']:,} |" in content
    assert not {"Content", "Classes", "Audit findings", "Repairs"} & set(sections)
    assert "Examples" not in sections["Tasks"] and "Fold" not in sections["Splits"]


def test_figures_of_other_content_or_of_another_task_are_left_out():
    hapt = registry.converter("hapt").description
    assert "Examples" in dataset_card(hapt)
    assert "Measured" not in dataset_card(replace(hapt, fingerprint="0" * 64))
    assert "Examples" not in dataset_card(replace(hapt, tasks=(replace(hapt.tasks[0], seconds=5.0),)))


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> &amp; <b>",
        "[here](https://example.org) ![seen](a.png)",
        "# *bold* _thin_ `code` ~~gone~~",
        "a | b \\| c",
        "1. first",
        "---",
        "> quoted",
        "```",
        "one\n\n# two\n```",
    ],
)
def test_a_users_text_stays_text(text, tmp_path):
    def rendered(words):
        """The card's structure, and all that it shows."""
        classes = (words, "walk")
        description = replace(
            data.imu_description(classes=classes, tasks=(SlidingTask(classes=classes),), cross=None),
            **dict.fromkeys(("title", "summary", "licence", "citation", "bibtex", "checked_note"), words),
            official_split=words,
            defects=(words,),
            sources=(Source((Download("a.zip", words),)),),
        )
        (folder := tmp_path / str(words == text)).mkdir()
        manifest = write_tables(description, data.imu_recordings(2, classes=classes), Counter(), folder)
        blocks = MarkdownIt("gfm-like", {"linkify": False}).parse(dataset_card(description, manifest))
        tokens = [token for block in blocks for token in block.children or [block]]
        return [token.type for token in tokens], "\n".join(token.content for token in tokens)

    (structure, shown), (plain_structure, plain_shown) = rendered(text), rendered("PLAIN")
    assert structure == plain_structure
    if "\n" not in text:
        assert shown.count(text) == plain_shown.count("PLAIN") >= 10
