from urllib.parse import urlsplit

import pytest

from support.bay import write_sample
from support.review import Client, ReviewPage, browser_fixture, review_in_this_process

browser = pytest.fixture(browser_fixture, scope="package", name="browser")


@pytest.fixture
def open_page(browser, cleanup):
    """Takes a folder, or a review that runs already. No page may raise an error, or ask any other server."""
    pages = []

    def open_it(subject, config="", **options):
        review = subject if isinstance(subject, Client) else cleanup(review_in_this_process(subject, config=config))
        pages.append(page := ReviewPage(browser, review.address, **options))
        page.review = review
        return page

    yield open_it
    for page in pages:
        page.context.close()
        assert not page.errors
        assert {urlsplit(url).netloc for url in page.requests} == {urlsplit(page.review.address).netloc}


@pytest.fixture
def targets(tmp_path):
    """Three rows on which boxes are to be drawn."""
    return write_sample(tmp_path / "bay", [1, 2, 3], question=None, answer=None, target="pallet", boxes="")
