"""The README's example, exactly as it stands, but for the site that it opens."""

import re
from pathlib import Path

README = Path(__file__).parents[2] / "README.md"


def readme_example(site):
    """Returns the program, and a function that checks what it did, given its output and its picture."""
    program = re.search(r"```python\n(.*?)```", README.read_text(), re.DOTALL)[1]
    url = site.page(f"""<a href="{site.page("<h1>More</h1>", "/more")}">Learn more</a>""")

    def check(output, screenshot):
        assert 'link "Learn more" [ref=e1]' in output
        assert len(site.hits("/more")) == 1
        assert screenshot.startswith(b"\x89PNG")

    assert "https://example.com" in program
    return program.replace("https://example.com", url), check
