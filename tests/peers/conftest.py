import pytest

from harness.browser import chromium


# Playwright cannot run twice at once, so it ends with each module that has asked for it.
@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser
