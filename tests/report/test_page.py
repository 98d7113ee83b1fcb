"""The page, opened from a file in headless Chromium."""

import os
import shutil
from dataclasses import replace

import pytest

from gpboolean.analysis.audit import audit
from gpboolean.report.page import render_page
from gpboolean.rules.rule import MAX_DEPTH
from gpboolean.utils.printable import printable
from tests.model.made_up import (
    AWKWARD_LABELS,
    IMAGE,
    SCRIPT,
    awkward,
    concepts,
    constrained,
    many_labels,
    model_of,
    reviews,
    trained_on,
)

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
SHOWN = "#rule-table > tbody:visible"


@pytest.fixture(scope="module")
def browser():
    stop = pytest.fail if os.environ.get("GPBOOLEAN_REQUIRE_ENGINES") == "1" else pytest.skip
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        stop("Chromium is not on PATH; Debian's package is chromium.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page. Afterwards, it must have asked for nothing else and raised no complaint."""
    requests, complaints, pages = [], [], []

    def open_page(html, width=1280, place="", **options):
        path = tmp_path / "report.html"
        path.write_text(html, encoding="utf-8")
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.goto(path.as_uri() + place)
        pages.append(page)
        return page

    open_page.complaints = complaints
    yield open_page
    for page in pages:
        page.close()
    assert not complaints
    assert len(requests) == len(pages)


def numbers(page):
    return [int(text) for text in page.locator(f"{SHOWN} .number").all_text_contents()]


def test_the_metrics_and_the_evidence(visit):
    page = visit(render_page(audit(*reviews())))
    assert page.locator(".metric").all_text_contents() == ["75.0%", "75.0%", "8", "3"]
    assert page.locator(".matrix tbody td").all_text_contents() == ["3", "1", "1", "3"]
    assert page.locator("#errors blockquote").all_text_contents() == ["not bad at all", "good grief"]
    assert page.locator(".chart circle").count() == 4
    assert sorted(page.locator("#rule-2 .right mark").all_text_contents()) == ["bad", "waste of"]
    assert page.locator("#rule-2 .wrong blockquote").all_text_contents() == ["not bad at all"]
    assert page.locator("#rule-1 .tree .op").all_text_contents() == ["AND", "OR", "NOT"]


def test_concepts_have_names_counts_and_marks(visit):
    page = visit(render_page(audit(*concepts())))
    assert page.locator("#rule-table .name").all_text_contents() == ["dullness", "humour", "waste"]
    assert page.locator("#rule-1 .rule").text_content() == "boring, bland, dull*, soporific†"
    assert page.locator("#rule-1 [data-name='out of fold']").text_content() == "90% (70-97)"
    assert sorted(page.locator("#rule-1 .right .count").all_text_contents()) == ["dullness\xa0×1", "dullness\xa0×2"]
    assert "dullness\xa0×2" in page.locator("#errors figcaption").text_content()
    assert "40 unlabelled texts, with word vectors from some/vectors." in page.locator(".lede").inner_text()
    assert page.locator("#unlabelled").count() == 1
    page.fill("#search", "humour")
    assert numbers(page) == [2]


def test_a_long_concept_is_folded_but_searched_whole(visit):
    model = model_of({" OR ".join(f"w{number}" for number in range(20)): {"a": 1.0}, "x": {"b": 1.0}}, kind="concepts")
    page = visit(render_page(model))
    page.fill("#search", "w19")
    assert numbers(page) == [1]
    assert page.locator("#rule-1 button").inner_text().strip().endswith("w7 +12\xa0more")
    page.click("#rule-1 button")
    assert page.locator("#rule-1 button").inner_text().strip().endswith("w18, w19")


def test_the_names_of_concepts_and_vectors_stay_text(visit):
    page = visit(render_page(audit(*concepts((*AWKWARD_LABELS, "x"), vectors=IMAGE))), width=360)
    assert page.locator("#rule-table .name").all_text_contents()[:2] == list(map(printable, AWKWARD_LABELS))
    assert page.evaluate("window.ran") is None
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_keyboard_alone_searches_sorts_and_opens(visit):
    page = visit(render_page(audit(*reviews())))
    page.focus("#search")
    page.keyboard.type("WASTE")
    assert numbers(page) == [2]
    page.fill("#search", "")
    for key in ["Tab"] * 4 + ["Enter"]:
        page.keyboard.press(key)
    assert numbers(page) == [2, 1, 3]
    assert page.locator("th[aria-sort=descending]").text_content() == "Weight"
    page.keyboard.press("Enter")
    assert numbers(page) == [3, 1, 2]
    assert not page.is_visible("#about-3")
    for key in ["Tab"] * 4 + ["Space"]:
        page.keyboard.press(key)
    assert page.is_visible("#about-3")
    assert page.get_attribute("#rule-3 button", "aria-expanded") == "true"


def test_many_labels_are_folded_but_all_within_reach(visit):
    page = visit(render_page(audit(*many_labels())))
    assert len(numbers(page)) == 30
    assert page.locator(".map rect").count() == 2 * 77
    page.select_option("#label", index=61)
    assert numbers(page) == [61]
    page.locator("#errors a").first.click()
    assert page.is_visible("#about-77")
    assert len(numbers(page)) == 77
    assert page.locator("#results tbody tr:visible").count() == 20
    page.locator("#label-table + .footer button").click()
    for _ in ("ascending", "descending"):
        page.locator("#label-table th button").first.click()
    assert page.locator("#label-table bdi:visible").all_text_contents() == list(many_labels()[0].labels[::-1])


def test_a_link_to_a_rule_opens_it(visit):
    assert visit(render_page(many_labels()[0]), place="#rule-70").is_visible("#about-70")


def test_markup_stays_text_even_without_the_policy(visit):
    model, texts, labels = awkward()
    found = audit(model, texts * 6, labels * 6, [SCRIPT if text == texts[4] else text for text in texts * 6])
    html = render_page(found, SCRIPT, IMAGE).replace("Content-Security-Policy", "Unused") + model._repr_html_()
    page = visit(html)
    assert page.evaluate("[window.ran, document.scripts.length, document.images.length]") == [None, 1, 0]
    assert page.locator("h1").text_content() == SCRIPT
    assert SCRIPT in page.locator("#groups").text_content()
    assert page.locator(".for-label").all_text_contents() == list(map(printable, AWKWARD_LABELS))
    assert set(map(printable, texts[:5])) < set(page.locator("blockquote").all_text_contents())
    assert "\x1b" not in html and "\u202e" not in html


def test_the_policy_stops_any_other_script(visit):
    page = visit(render_page(reviews()[0]).replace("</main>", "</main><script>window.ran = 1</script>"))
    assert page.evaluate("window.ran") is None
    assert "Content Security Policy" in visit.complaints.pop()


def test_each_passage_runs_in_its_own_direction(visit):
    page = visit(render_page(audit(*awkward())), place="#rule-2")
    for text, mark, direction in [("זה טוב מאוד", "טוב", "rtl"), ("这个很好吃", "好吃", "ltr")]:
        quote = page.locator("#rule-2 blockquote", has_text=text)
        assert quote.evaluate("q => [getComputedStyle(q).direction, getComputedStyle(q).textAlign]") == [
            direction,
            "start",
        ]
        assert quote.locator("mark").text_content() == mark
    hebrew, chinese, _ = (term.bounding_box()["x"] for term in page.locator("#rule-2 .rule bdi").all())
    assert hebrew < chinese


@pytest.mark.parametrize("case", [awkward, many_labels, constrained])
def test_nothing_sticks_out_of_a_narrow_screen(visit, case):
    page = visit(render_page(audit(*case()), "x" * 80), 340, "#rule-1")
    page.locator("summary").first.click()
    for width in (340, 800):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_without_scripts_everything_is_there_to_read(visit):
    page = visit(render_page(audit(*many_labels())), java_script_enabled=False)
    assert page.is_visible("#about-77")


def test_queries_have_no_weights_and_a_column_for_no_match(visit):
    _, texts, labels = reviews()
    model = trained_on(model_of({"good": {"pos": 0.6}, "bad": {"neg": 0.7}}, kind="query"), texts, labels)
    page = visit(render_page(audit(model, texts, labels)))
    assert "Weight" not in page.locator("#rule-table > thead").text_content()
    assert page.locator(".matrix thead th").all_text_contents() == ["neg", "pos", "(no match)"]


@pytest.mark.parametrize("with_data", [False, True])
def test_a_query_shows_its_constraint_and_its_sizes(visit, with_data):
    model, texts, labels = constrained(held_out_on=IMAGE)
    page = visit(render_page(audit(model, texts, labels) if with_data else model))
    assert page.text_content("#constraint") == "Constraint: the best precision at 90% recall on unseen documents."
    assert page.text_content("#forecast h3") == f"Test set: 100 documents, {IMAGE}"
    assert page.locator("#forecast th + .n").filter(has_text="%").all_text_contents()[:2] == ["50.0%", "95.0%"]
    assert "though the interval allows less" in page.text_content("#forecast .callout:not(.warning)")
    assert page.locator("#forecast .scroll td").all_text_contents() == [
        *("1", "1.0", "80.0%", "40.0%", "53.3%", "10.0%"),
        *("2", "1.8", "50.0%", "95.0%", "65.5%", "38.0%"),
    ]
    assert "Margin: 100.0% recall in training" in page.text_content("#about-1")


def test_an_unmet_constraint_stands_out(visit):
    assert "falls short of the required 99%" in visit(render_page(constrained(0.99)[0])).text_content(
        "#forecast .warning"
    )


def test_a_model_with_no_rules(visit):
    page = visit(render_page(audit(model_of({}, ["a", "b"]), ["x", "y"], ["a", "b"])))
    assert page.locator("#rules [role=status]").text_content() == "Showing 0 of 0 rules"


def test_the_page_says_where_its_metrics_come_from():
    model, texts, labels = reviews()
    tested = replace(model, training=replace(model.training, held_out=model.training.scores, held_out_on="test.csv"))
    assert "Metrics from the training data" in render_page(model)
    assert "Metrics from the training data" in render_page(audit(tested, texts, labels))
    assert "Held-out metrics" not in render_page(tested)
    assert "Held-out metrics" in render_page(replace(tested, training=replace(tested.training, search="boosted")))
    assert "not the training set" in render_page(audit(model, texts[1:], labels[1:]))


def test_a_document_with_an_empty_list_of_labels_can_be_an_error():
    page = render_page(audit(reviews()[0], ["good", "bad"], [("pos",), ()]))
    assert 'but labelled <bdi class="label">(no label)' in page


def test_the_size_does_not_grow_with_the_documents():
    small, large = (len(render_page(audit(*many_labels(each=each)))) for each in (4, 200))
    assert large < 1.1 * small < 500_000


def test_the_deepest_rule_can_be_drawn():
    rule = "a"
    for depth in range(MAX_DEPTH):
        rule = f"w{depth} {'AND' if depth % 2 else 'OR'} ({rule})"
    assert render_page(model_of({rule: {"x": 1.0}})).count("<small>all of") == MAX_DEPTH // 2


def test_the_notebook_form_is_short():
    html = many_labels()[0]._repr_html_()
    assert "77 rules for 77 labels" in html
    assert html.count("<code") == 30


def test_the_notebook_shows_a_constraint_and_the_sizes():
    html = constrained(0.99)[0]._repr_html_()
    for expected in ("at 99% recall", "precision 50.0%, recall 95.0%", "falls short", "Size against", ">53.3%<"):
        assert expected in html
    assert "Size against" not in reviews()[0]._repr_html_()


BROKEN_WORDS = """names => names.flatMap(name => [...name.childNodes]).filter(node => {
    const range = document.createRange();
    range.selectNodeContents(node);
    return node.nodeType == Node.TEXT_NODE && range.getClientRects().length > 1;
}).map(node => node.data)"""


@pytest.mark.parametrize("count", [2, 4, 8])
def test_the_matrix_fits_with_its_words_whole(visit, count):
    labels = ["exchange_rate", "transaction_charged_twice", "card_arrival", "change_pin", "lost_or_stolen_card"]
    labels = [*labels, "pending_transfer", "request_refund", "top_up_failed"][:count]
    model = model_of({f"cue{at}": {label: 1.0} for at, label in enumerate(labels)})
    page = visit(render_page(audit(model, [f"cue{at}" for at in range(count)] * 40, labels * 40)))
    for width in (360, 761, 800, 901, 1200):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.locator(".matrix bdi").evaluate_all(BROKEN_WORDS) == [], width
        overflow = page.locator(".scroll:has(.matrix)").evaluate("frame => frame.scrollWidth - frame.clientWidth")
        assert overflow == 0, width
