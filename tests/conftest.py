import signal

import pytest

# A shell's background job ignores SIGINT, which every subprocess of a test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(params=["agents", "fused"])
def engine(request):
    """Run the test once with each engine's name."""
    return request.param
