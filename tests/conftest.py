import os
import shutil

import hypothesis
import pytest

collect_ignore = ["stored"]  # a stored lab has checks of its own

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    for item in items:
        if {"browser_page", "demo"} & set(item.fixturenames):
            item.add_marker("slow")


@pytest.fixture
def browser_page():
    from playwright.sync_api import sync_playwright

    paths = map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])
    path = os.environ.get("CHROMIUM") or next(filter(None, paths), None)
    if not path:
        pytest.skip("needs Chromium on the PATH, or its path in CHROMIUM")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser.new_page(viewport={"width": 1200, "height": 900})
        browser.close()
