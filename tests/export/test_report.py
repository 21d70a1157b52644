def test_the_report_opens_offline_with_every_picture(browser, sample):
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((sample.out / "report.html").as_uri())
    assert page.inner_text("h1") == "7 pages read, none failed"
    assert page.locator(".atlas .card").count() == sample.summary["clusters"]
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * (
        6 + 7
    )
    assert [url for url in requests if not url.startswith(("data:", "file:"))] == []


def test_failures_are_listed_with_their_causes(formats):
    report = (formats.out / "report.html").read_text()
    assert "password.pdf" in report
    assert "password required" in report
    assert len(report) < 4e6
