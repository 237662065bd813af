"""The modules that are imported at startup."""

import subprocess
import sys


def test_help_imports_no_slow_library():
    slow_modules = "{'numba', 'sklearn', 'matplotlib', 'pandas', 'scipy'}"
    script = (
        "import sys; from netsim.cli import main; main(['--help'], standalone_mode=False);"
        f"imported = {slow_modules} & set(sys.modules);"
        "sys.exit(str(imported) if imported else 0)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.DEVNULL)
