"""The HTML elements of reports."""

from netsim.reports import page


def test_every_element_escapes_its_text(tmp_path):
    text = '"></title><b>'
    path = tmp_path / "report.html"
    renderers = page.render_heading, page.render_lead, page.render_paragraph, page.render_warning
    elements = [render(text) for render in renderers]
    elements += [page.render_pairs({text: text}), page.render_table([text, text], [[text, text]])]
    page.write_page(path, text, elements)
    assert "<b>" not in path.read_text()
    # The title twice, four paragraphs, one pair, and two columns with a name, a label and a value.
    assert path.read_text().count("&quot;&gt;&lt;/title&gt;&lt;b&gt;") == 2 + 4 + 2 + 2 * 3
