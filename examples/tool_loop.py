"""Lets any model browse, through the chat completions API that most model servers offer.

Usage: MODEL_URL=http://localhost:11434/v1 MODEL=NAME [MODEL_API_KEY=KEY] python tool_loop.py "TASK"
"""

import os
import sys

import httpx2

from cellwright import Cellwright

MAX_TURNS = 30


def ask(messages: list[dict], tools: list[dict]) -> dict:
    reply = httpx2.post(
        f"{os.environ['MODEL_URL']}/chat/completions",
        headers={"Authorization": f"Bearer {os.environ.get('MODEL_API_KEY', 'none')}"},
        json={"model": os.environ["MODEL"], "messages": messages, "tools": tools},
        timeout=300,
    )
    return reply.raise_for_status().json()["choices"][0]["message"]


with Cellwright() as client, client.tools() as tools:
    messages = [{"role": "user", "content": sys.argv[1]}]
    for _ in range(MAX_TURNS):
        answer = ask(messages, tools.chat())
        if not (results := tools.answer_chat(answer)):
            print(answer["content"])
            break
        messages += [answer, *results]
    else:
        sys.exit(f"No answer after {MAX_TURNS} turns.")
