"""Pictures and pages for people: the morning's report, and the steps of one page."""
