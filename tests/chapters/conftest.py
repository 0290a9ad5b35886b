import pytest

from mteanalysis.study.init import make_study

from support.book import compute_pages


@pytest.fixture(scope="session")
def pages(tmp_path_factory):
    """Every chapter on the published data."""
    folder = tmp_path_factory.mktemp("published")
    make_study(folder)
    return compute_pages(folder, draw=True)


@pytest.fixture
def full_study(tmp_path):
    make_study(tmp_path / "study")
    return tmp_path / "study"
