import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def outside_data():
    """The folder of published datasets and EEG recordings, which are not ours to ship."""
    if not os.environ.get("KFORR_DATA"):
        pytest.skip("KFORR_DATA is unset: it names the folder with published/, fourier/ and eeg/")
    return Path(os.environ["KFORR_DATA"])
