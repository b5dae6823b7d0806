"""Opens a page and follows its first link, over MCP. Usage: python mcp_client.py [URL]"""

import asyncio
import os
import re
import sys

from mcp import Client, StdioServerParameters


async def main(url: str) -> None:
    server = StdioServerParameters(command=sys.executable, args=["-m", "cellwright_cli", "mcp"], env=dict(os.environ))
    async with Client(server) as client:
        page = (await client.call_tool("open", {"url": url})).content[0].text
        session_id, link = re.search(r"ses_\w+", page)[0], re.search(r"- link .*\[ref=(\w+)\]", page)[1]
        step = await client.call_tool("act", {"session": session_id, "actions": [{"type": "click", "ref": link}]})
        print(step.content[0].text)
        await client.call_tool("close", {"session": session_id})


asyncio.run(main(sys.argv[1] if len(sys.argv) > 1 else "https://example.com"))
