"""Reports are legible on a desktop and on a phone."""

from pathlib import Path

import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

from netsim.cli import main
from netsim.reports import page

FIND_LAYOUT_FAULTS = Path(__file__).with_name("find_layout_faults.js").read_text()
VIEWPORT_WIDTHS = 1280, 390
MIN_FONT_PIXELS = 10
TICK_FONT_INCHES = 12 / 72
COMMANDS = {
    "fit": "fit digits --presentations 600 --jitter 20 --inhibition-delay 1",
    "sweep": "sweep wine --vary jitter=0,3 --vary bits=4,8 --presentations 200 --seeds 3 --jobs 1",
    "tolerance": "tolerance wine --presentations 200 --seeds 3 --max-seeds 6 --jobs 1",
}


@pytest.fixture
def saved_figures(monkeypatch):
    """Every figure that is saved during the test."""
    figures = []
    savefig = Figure.savefig

    def record_savefig(figure, *arguments, **options):
        figures.append(figure)
        savefig(figure, *arguments, **options)

    monkeypatch.setattr(Figure, "savefig", record_savefig)
    return figures


def assert_legible(browser_page, path):
    browser_page.goto(path.as_uri())
    for width in VIEWPORT_WIDTHS:
        browser_page.set_viewport_size({"width": width, "height": 900})
        assert browser_page.evaluate(FIND_LAYOUT_FAULTS) == [], f"at {width} px"
        for image in browser_page.locator("img").all():
            scale = image.evaluate("image => image.clientWidth / image.naturalWidth")
            font_pixels = TICK_FONT_INCHES * page.IMAGE_DPI * scale
            assert font_pixels >= MIN_FONT_PIXELS, image.get_attribute("alt")


@pytest.mark.parametrize("name", COMMANDS)
def test_report_is_legible_with_one_plot_per_image(browser_page, saved_figures, tmp_path, name):
    arguments = [*COMMANDS[name].split(), "--out", str(tmp_path / name)]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert_legible(browser_page, tmp_path / name / "report.html")
    assert browser_page.locator("img").count() >= 3
    for figure in saved_figures:
        assert sum(ax.get_label() != "<colorbar>" for ax in figure.axes) == 1
        content = figure.get_tightbbox()
        assert content.x0 >= 0 and content.x1 <= figure.get_figwidth(), "text is clipped"


def test_table_reflows_only_where_it_does_not_fit(browser_page, tmp_path):
    tables = [
        page.render_table(
            ["class", *(f"species {index}" for index in range(column_count))],
            [["Iris versicolor", *[-12345.678] * column_count]] * 3,
        )
        for column_count in (1, 6, 30)
    ]
    page.write_page(tmp_path / "tables.html", "Tables", tables)
    assert_legible(browser_page, tmp_path / "tables.html")
    for width, expected in {1280: [True, True, False], 390: [True, False, False]}.items():
        browser_page.set_viewport_size({"width": width, "height": 900})
        assert [header.is_visible() for header in browser_page.locator("thead").all()] == expected
