"""report.html in a real browser."""

import shutil
from contextlib import contextmanager

import pytest

import runner
from runner.results import ExitCode, Picture, PlanInfo, Report, Result

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")

WRONG_COLUMNS = """canvas => {
  const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, 1).data;
  return [...Array(canvas.width).keys()].filter((x) => pixels[4 * x + 1] < 100);
}"""


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def opened(browser, folder):
    """It must load nothing else, and raise no error or dialog."""
    address, events = (folder / "report.html").as_uri(), []
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.on("request", lambda request: events.append(request.url))
        for kind in ("pageerror", "console", "dialog"):
            page.on(kind, lambda event: events.append(event))
        page.goto(address)
        yield page
    assert events == [address]


@pytest.fixture(scope="module")
def page(browser, mixed):
    with opened(browser, mixed.folder / "out") as page:
        yield page


def test_the_grid_has_each_plan_and_device_and_leads_to_their_results(page, mixed):
    assert page.inner_text("h1") == "FAILED"
    assert page.locator("#grid th").all_inner_texts() == ["", "host", "aie2-model", "wrong", "weak"]
    assert page.locator("#grid a").all_inner_texts() == ["FAILED", "FAILED", "skipped"]
    page.locator("#grid a").nth(1).click()
    assert page.locator("#list details").count() == len(mixed.ran.results(plan="weak", device="host"))


def test_each_failure_has_a_picture_of_where_it_differs(page):
    assert page.locator("article canvas").first.evaluate(WRONG_COLUMNS) == [20]
    page.get_by_text("See each of them").first.click()
    assert page.locator("#list summary").count() == 15
    page.locator("#list summary").last.click()
    assert page.locator("#list canvas").evaluate(WRONG_COLUMNS) == [20]


def test_the_source_marks_the_lines_with_survivors(page):
    marked = page.locator("#sources tr.unnoticed")
    assert marked.locator("td:first-child").all_inner_texts() == ["3", "4"]
    assert (marked.locator("del").first.inner_text(), marked.locator("ins").first.inner_text()) == (
        "x[i] * 2",
        "x[i] * x[i]",
    )


def test_the_table_of_kills_names_the_set_and_its_cases(page):
    row = page.locator("#kills tr", has_text="thrice")
    assert row.locator("td").all_inner_texts() == ["thrice", "killed", "2"]
    assert page.locator("#kills th", has_text="lengths").count() == 1
    row.locator("summary").click()
    assert row.locator("pre").inner_text().split() == ["lengths[n=3,given]", "lengths[n=32,given]"]


def test_mutants_that_were_not_judged_do_not_read_as_noticed(page):
    assert page.locator("#sources summary").first.inner_text() == "wrong.cc in wrong: no mutant was killed"
    assert page.locator("#kills summary", has_text="wrong on host").count() == 0


def test_names_stay_text(page):
    page.locator("#grid a").first.click()
    page.fill("input[name=search]", "<img")
    page.locator("#list summary").click()
    for where in ("#list summary", "#list pre", "article h3"):
        assert "<img src=x onerror=alert(1)></script>" in page.locator(where, has_text="<img").inner_text()
    assert page.locator("img").count() == 0


def test_fifty_thousand_results_are_drawn_a_page_at_a_time(browser, tmp_path):
    picture = Picture("y", (4,), ("..x.",))
    results = [
        Result("big", "host", "case", f"set{n % 500}", f"case[n={n}]", "passed", True) for n in range(50_000)
    ]
    for result in results[::3]:
        result.outcome, result.ok, result.picture, result.rerun = "failed", False, picture, "runner big.toml"
    plans = [PlanInfo("big", "big.toml")]
    runner.write_reports(
        Report(complete=True, exit_code=ExitCode.FAILED, plans=plans, results=results), tmp_path
    )
    with opened(browser, tmp_path) as page:
        assert page.locator("*").count() < 2000
        assert page.text_content("output") == "50,000 of 50,000"
        page.click("#list button")
        assert page.locator("#list details").count() == 200
        page.fill("input[name=search]", "n=49998]")
        page.click("#list summary")
        assert page.locator("#list canvas").evaluate(WRONG_COLUMNS) == [2]
