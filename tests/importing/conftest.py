import pytest

from tests.support.own_data import OPTIONS, import_files, save


@pytest.fixture
def imported(tmp_path):
    """Saves a frame or text as `in.csv` and imports it, with changes to the usual options."""

    def run(content, **changes):
        return import_files(save(tmp_path / "in.csv", content), **OPTIONS | changes)

    return run
