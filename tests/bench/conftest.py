import pytest

import kforr


@pytest.fixture(scope="session")
def easy():
    """A set whose labels leak: short rows at a high threshold."""
    return kforr.generate(6, 9, 600, positive_threshold=0.5, random_state=0)
