"""Drives a session with Playwright. Usage: python playwright_python.py [URL]"""

import sys

from cellwright import Cellwright

url = sys.argv[1] if len(sys.argv) > 1 else "https://example.com"

with Cellwright() as client, client.sessions.create() as session, session.playwright() as page:
    page.goto(url)
    with page.expect_navigation():
        page.get_by_role("link").first.click()
    print(page.title())
