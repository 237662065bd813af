"""The live view in JupyterLab, served on loopback."""

import json
import os
import secrets
import subprocess
import sys
import time

import nbformat
import pytest

pytest.importorskip("jupyterlab")
expect = pytest.importorskip("playwright.sync_api").expect

TIMEOUT_SECONDS = 180
IDLE_SECONDS = 1.5
"""About twenty frame intervals."""
NOTEBOOK_NAME = "live.ipynb"
SERVER_OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--expose-app-in-browser",
    "--ServerApp.terminals_enabled=False",
    "--ServerApp.jpserver_extensions=jupyter_lsp=False",
    # These three would otherwise contact the internet.
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
IS_KERNEL_IDLE = """() => {
    const kernel = window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel;
    return kernel?.connectionStatus === "connected" && kernel.status === "idle";
}"""


@pytest.fixture
def notebook_url(tmp_path):
    """Start a server with its own configuration and one notebook, and yield the notebook's URL."""
    cell = nbformat.v4.new_code_cell("import netsim as ns\nns.live()")
    kernelspec = {"name": "python3", "display_name": "Python 3"}
    notebook = nbformat.v4.new_notebook(cells=[cell], metadata={"kernelspec": kernelspec})
    nbformat.write(notebook, tmp_path / NOTEBOOK_NAME)
    token = secrets.token_hex()
    environment = os.environ | {"JUPYTER_TOKEN": token}
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        environment[name] = str(tmp_path / name)
    command = [sys.executable, "-m", "jupyterlab", *SERVER_OPTIONS]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
        try:
            runtime_directory = tmp_path / "JUPYTER_RUNTIME_DIR"
            # The server writes this file after its JSON file is complete.
            redirect_path = runtime_directory / f"jpserver-{server.pid}-open.html"
            deadline = time.monotonic() + TIMEOUT_SECONDS
            while not redirect_path.exists():
                assert server.poll() is None and time.monotonic() < deadline, "no server started"
                time.sleep(0.1)
            server_info = (runtime_directory / f"jpserver-{server.pid}.json").read_text()
            port = json.loads(server_info)["port"]
            yield f"http://127.0.0.1:{port}/lab/tree/{NOTEBOOK_NAME}?token={token}"
        finally:
            server.terminate()


def execute_command(page, command):
    page.evaluate("async (id) => { await window.jupyterapp.commands.execute(id); }", command)


def wait_for_frames(page):
    image = page.locator("img.widget-image")
    for _ in range(3):
        expect(image).not_to_have_attribute("src", image.get_attribute("src"))


def wait_until_no_frame_is_requested(page):
    page.evaluate("""() => {
        window.lastMessageTime = performance.now();
        const { kernel } = window.jupyterapp.shell.currentWidget.sessionContext.session;
        kernel.anyMessage.connect((_, { msg }) => {
            if (msg.header.msg_type === "comm_msg") window.lastMessageTime = performance.now();
        });
    }""")
    page.wait_for_function(
        f"() => performance.now() - window.lastMessageTime > {1000 * IDLE_SECONDS}", polling=100
    )


def test_live_view_continues_after_reload_and_stops_when_replaced(browser_page, notebook_url):
    page = browser_page
    output = page.locator(".jp-OutputArea")
    run_button = output.get_by_role("button", name="Run", exact=True)
    pause_button = output.get_by_role("button", name="Pause", exact=True)
    page.goto(notebook_url)
    page.wait_for_function(IS_KERNEL_IDLE, polling=100)
    execute_command(page, "notebook:run-all-cells")
    execute_command(page, "docmanager:save")
    run_button.click()
    wait_for_frames(page)

    page.reload()
    expect(pause_button).to_be_visible()
    wait_for_frames(page)

    # The timer of the old view must be running when its cell is replaced.
    pause_button.click()
    run_button.click()
    wait_for_frames(page)
    execute_command(page, "notebook:run-all-cells")
    expect(run_button).to_be_visible()
    wait_until_no_frame_is_requested(page)
