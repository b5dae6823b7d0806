"""Lets any model browse, through the chat completions API that most model servers offer.

Usage: MODEL_URL=http://localhost:11434/v1 MODEL=NAME [MODEL_API_KEY=KEY] python tool_loop.py "TASK"
"""

import json
import os
import sys

import httpx2

from cellwright import Cellwright, CellwrightError

MAX_TURNS = 30
ACT = {
    "name": "act",
    "description": (
        "Acts in the browser, and returns the page with a ref for each control. Actions: "
        '{"type": "navigate", "url"}, {"type": "click", "ref"}, {"type": "fill", "ref", "text"}, '
        '{"type": "press", "key"}, {"type": "scroll", "dy"}.'
    ),
    "parameters": {
        "type": "object",
        "properties": {"actions": {"type": "array", "items": {"type": "object"}}},
        "required": ["actions"],
    },
}


def ask(messages: list[dict]) -> dict:
    reply = httpx2.post(
        f"{os.environ['MODEL_URL']}/chat/completions",
        headers={"Authorization": f"Bearer {os.environ.get('MODEL_API_KEY', 'none')}"},
        json={"model": os.environ["MODEL"], "messages": messages, "tools": [{"type": "function", "function": ACT}]},
        timeout=300,
    )
    return reply.raise_for_status().json()["choices"][0]["message"]


with Cellwright() as client, client.sessions.create() as session:
    messages = [{"role": "user", "content": sys.argv[1]}]
    for _ in range(MAX_TURNS):
        messages.append(answer := ask(messages))
        if not answer.get("tool_calls"):
            print(answer["content"])
            break
        for call in answer["tool_calls"]:
            try:
                step = session.act(json.loads(call["function"]["arguments"])["actions"])
                result = f"{step.failure.message if step.failure else 'Done.'}\n{step.url}\n{step.snapshot}"
            except (CellwrightError, KeyError, ValueError) as mistake:  # The model can put these right.
                result = str(mistake)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    else:
        sys.exit(f"No answer after {MAX_TURNS} turns.")
