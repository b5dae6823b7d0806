"""The snippets of the docs' page for other people's clients, pointed at a test's own servers."""

from tests.harness.snippets import snippets


def snippet(section, language, stack, page_url):
    [code] = [code for *place, code in snippets() if place == [section, language]]
    code = code.replace("http://127.0.0.1:8700", stack.url).replace("https://example.com", page_url)
    assert "https://" not in code
    return code
