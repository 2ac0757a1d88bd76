"""Lets plain `pytest solutions/checks` try the checks on the reference solutions."""

from types import ModuleType

import pytest

from grader.checks import reference


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "after(check): counts only once that check holds")
    config.addinivalue_line("markers", "public(about): a case that students may see")


@pytest.fixture(scope="session")
def student() -> ModuleType:
    return reference(__file__)
