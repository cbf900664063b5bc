import pytest

from support.browser import chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a report. Every test also fails on a request for anything else, a console message or a script that ran."""
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    complaints, allowed = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: request.url.startswith(tuple(allowed)) or complaints.append(request.url))

    def visit(path, fragment=""):
        allowed.append(path.with_suffix("").as_uri())
        page.goto(path.as_uri() + fragment)
        return page

    visit.complaints = complaints
    yield visit
    assert page.evaluate("window.ran") is None
    page.close()
    assert complaints == []
