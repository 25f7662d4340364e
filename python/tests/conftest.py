import numpy as np
import pytest


@pytest.fixture
def values():
    """Time by variable, with nothing that looks like a clock or a code."""
    return np.random.default_rng(0).normal(size=(600, 3))
