"""Each notebook runs from top to bottom in a real kernel."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted(Path(__file__).parents[1].glob("notebooks/*.ipynb"))
EXPECTED_MIME_TYPES = {
    "ns.live(": "application/vnd.jupyter.widget-view+json",
    "ns.run_scenario(": "text/html",
}


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_runs_and_its_scenario_checks_pass(path, tmp_path):
    notebook = nbformat.read(path, 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells), "clear the outputs before a commit"
    NotebookClient(notebook, timeout=300, store_widget_state=False).execute(cwd=tmp_path)
    for cell in cells:
        mime_types = [mime_type for output in cell.outputs for mime_type in output.get("data", ())]
        assert all(
            mime_type in mime_types
            for call, mime_type in EXPECTED_MIME_TYPES.items()
            if call in cell.source
        )
        assert "DOES NOT HOLD" not in str(cell.outputs) and "Warning" not in str(cell.outputs)
