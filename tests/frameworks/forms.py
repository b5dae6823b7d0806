"""A form of three pages, and the scripts by which a model fills it in."""

import re

from tests.frameworks.model import Call

# Each control is a row 50 px high, so that a script knows where to click.
_ROWS = "<style>body{margin:0} label,button{display:block;height:50px;width:400px}</style>"


def ref(text, name):
    return re.search(rf'"{name}".*\[ref=(\w+)\]', text)[1]


class Form:
    def __init__(self, site):
        self._site = site
        site.page(
            "<h1>Thank you</h1><table><tr><th>Order<th>Day<tr><td>7<td>Monday<tr><td>8<td>Friday</table>", "/done"
        )
        site.page(
            f"""{_ROWS}<form action=/done method=post>
            <label>Country <select name=country><option>France<option>Japan</select></label>
            <label><input type=checkbox name=terms> Agree</label><button>Send</button></form>""",
            "/second",
        )
        self.url = site.page(
            f"{_ROWS}<form action=/second method=post><label>Name <input name=name></label><button>Next</button></form>"
        )

    def check_sent(self, name=b"Zo%C3%AB"):
        sent = [seen.body for path in ("/second", "/done") for seen in self._site.hits(path)]
        assert sent == [b"name=" + name, b"country=Japan&terms=on"]

    def by_tools(self):
        page = yield Call("open", {"url": self.url, "options": {"viewport": {"width": 900, "height": 600}}})
        session = re.search(r"Session: (\w+)", page.text)[1]
        fill = {"type": "fill", "ref": ref(page.text, "Name"), "text": "Zoë"}
        onward = {"type": "click", "target": {"role": "button", "name": "Next"}}
        page = yield Call("act", {"session": session, "actions": [fill, onward], "screenshot": True})
        assert page.has_picture, page
        actions = [
            {"type": "select", "ref": ref(page.text, "Country"), "options": ["Japan"]},
            {"type": "check", "ref": ref(page.text, "Agree")},
            {"type": "click", "ref": ref(page.text, "Send")},
        ]
        mistake = yield Call("act", {"session": session, "actions": [{"type": "click"}]})
        assert "give one target" in mistake.text
        page = yield Call("act", {"session": session, "actions": actions})
        assert 'heading "Thank you"' in page.text
        return "Sent."

    def by_openai_computer(self):
        def click(y):
            return {"type": "click", "button": "left", "x": 300, "y": y}

        for actions in (
            [{"type": "screenshot"}],
            [click(25), {"type": "type", "text": "Zoë"}, {"type": "keypress", "keys": ["ENTER"]}],
            [{"type": "keypress", "keys": ["TAB"]}, {"type": "keypress", "keys": ["J"]}, click(75), click(125)],
        ):
            seen = yield Call("computer", actions, on_computer=True)
            assert (seen.has_picture, seen.text) == (True, "")
        assert "stopped after 0 of its actions" in (yield Call("computer", [click(9000)], on_computer=True)).text
        return "Sent."

    def by_anthropic_computer(self):
        for name, arguments in (
            ("screenshot", {}),
            ("left_click", {"coordinate": [300, 25]}),
            ("type", {"text": "Zoë\n"}),
            ("key", {"text": "Tab"}),
            ("key", {"text": "Down"}),
            ("left_click", {"coordinate": [300, 75]}),
            ("left_click", {"coordinate": [300, 125]}),
            ("zoom", {"region": [0, 0, 200, 100]}),
        ):
            seen = yield Call(name, arguments, on_computer=True)
            assert (seen.has_picture, seen.text) == (name in ("screenshot", "zoom"), "Done.")
        assert "needs coordinate" in (yield Call("mouse_move", {}, on_computer=True)).text
        return "Sent."
