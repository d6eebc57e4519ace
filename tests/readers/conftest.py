import pytest


@pytest.fixture(autouse=True)
def use_working_directory(working_directory):
    """Run every test of this package in an empty directory."""
