"""Vector figures embed TrueType fonts, since many publishers reject Type 3."""

import pytest
from matplotlib.figure import Figure

import netsim as ns

FONT_TYPE_MARKERS = {
    "pdf": (b"/Subtype /CIDFontType2", b"/Subtype /Type3"),
    "eps": (b"/FontType 42", b"/FontType 3"),
}


@pytest.mark.parametrize("extension", FONT_TYPE_MARKERS)
def test_saved_figure_has_no_type_3_font(tmp_path, extension):
    netsim_figure, _ = ns.plots.new_figure(equation=r"$\sigma\,dB$")
    netsim_figure.savefig(tmp_path / f"method.{extension}")
    matplotlib_figure = Figure()
    matplotlib_figure.suptitle("title")
    ns.plots.save_figure(matplotlib_figure, tmp_path / f"function.{extension}")
    truetype_marker, type_3_marker = FONT_TYPE_MARKERS[extension]
    for name in ("method", "function"):
        content = (tmp_path / f"{name}.{extension}").read_bytes()
        assert truetype_marker in content
        assert type_3_marker not in content
