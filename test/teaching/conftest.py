import pytest
from threadpoolctl import threadpool_limits

from insightsee_ros import Settings
from support.classifiers import write_labels
from support.labels import read_labels


@pytest.fixture(autouse=True)
def one_blas_thread():
    """As in `insightsee teach`."""
    with threadpool_limits(1, "blas"):
        yield


@pytest.fixture
def labels_of(tmp_path):
    def read(rows, *more_paths, **options):
        return read_labels([write_labels(tmp_path / "labels.jsonl", rows), *more_paths], Settings(), **options)

    return read
