"""What a person does with dropdowns, tick boxes and drags becomes steps that do the same."""

from contextlib import closing

import pytest

from tests.harness.waiting import eventually
from tests.live.viewers import Viewer

ORDER = """<style>form > * { position: absolute; left: 0; margin: 0; width: 200px; height: 40px }</style>
<form action=/ordered method=post>
<select name=size aria-label=Size style="top: 0"><option>Small<option>Medium<option>Large</select>
<select name=colour aria-label=Colour style="top: 0; left: 300px"><option>Red<option>Blue</select>
<label style="top: 150px">Gift wrap <input type=checkbox name=wrap></label>
<input type=checkbox name=news aria-label=News checked style="top: 200px">
<input type=radio name=speed value=fast aria-label=Fast style="top: 250px">
<div draggable=true style="top: 300px" ondragstart="event.dataTransfer.setData('text', 'mug')">Mug</div>
<div style="top: 300px; left: 300px" ondragover="return false" ondrop="item.value = 'mug'; this.append(1)">Basket</div>
<div style="top: 350px" onmousedown="window.held = true; return false">Card</div>
<div style="top: 350px; left: 300px" onmouseup="if (window.held) { card.value = 'yes'; this.append('!') }">Parcel</div>
<input type=hidden name=item id=item><input type=hidden name=card id=card>
<button style="top: 400px">Order</button></form>"""


@pytest.mark.slow
def test_dropdowns_tick_boxes_and_drags(client, workspace, admin, site, finish):
    site.page("<h1>Ordered</h1>", "/ordered")
    session = client.sessions.create(site.page(ORDER))
    with closing(Viewer(session.live_url, key=workspace.admin_key)) as person:
        person.take_over()
        admin.put(f"{session.path}/teaching", json={"recording": True}).raise_for_status()
        person.click(100, 20)
        for key, code in (("ArrowDown", 40), ("ArrowDown", 40), ("Enter", 13)):
            person.send("key_down", key=key, key_code=code)
            person.send("key_up", key=key, key_code=code)
        person.click(400, 20)
        person.click(400, 75)
        for y in (160, 220, 270):
            person.click(20 if y == 160 else 100, y)
        for y in (320, 370):
            person.send("down", x=20, y=y, button="left", buttons=1)
            for x in (40, 200, 330, 340):
                person.send("move", x=x, y=y, button="left", buttons=1)
            person.send("up", x=340, y=y, button="left")
        person.click(100, 420)
        (shown,) = eventually(lambda: site.hits("/ordered"))
        admin.put(f"{session.path}/teaching", json={"recording": False}).raise_for_status()
    assert shown.body == b"size=Large&colour=Blue&wrap=on&speed=fast&item=mug&card=yes"
    routine = client.routines.create("Order", session_id=session.id, params={"size": "Large"})
    kinds = ["navigate", "select", "select", "check", "check", "check", "drag", "drag", "click"]
    assert ([step.kind for step in routine.steps], routine.warnings) == (kinds, [])
    assert finish(routine, {"size": "Medium"}).error is None
    assert site.hits("/ordered")[1].body == shown.body.replace(b"Large", b"Medium")
