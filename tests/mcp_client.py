#!/usr/bin/env python3
"""Drives an MCP server with the official Python client.

    mcp_client.py CALLS PROGRAM [ARGUMENT...]

CALLS is a JSON list of [tool, arguments]. It prints the tools and each answer, as JSON.
"""

import asyncio
import json
import os
import sys
from typing import Any

from mcp.types import Implementation, TextContent

from mcp import ClientSession, StdioServerParameters, stdio_client


async def drive(
    calls: list[tuple[str, dict[str, Any]]], command: list[str]
) -> dict[str, Any]:
    server = StdioServerParameters(
        command=command[0], args=command[1:], env=dict(os.environ)
    )
    name = Implementation(name="test-agent", version="1")
    async with (
        stdio_client(server) as (read, write),
        ClientSession(read, write, client_info=name) as session,
    ):
        await session.initialize()
        tools = (await session.list_tools()).tools
        answers = []
        for tool, arguments in calls:
            result = await session.call_tool(tool, arguments)
            text = "".join(
                part.text for part in result.content if isinstance(part, TextContent)
            )
            answers.append({"failed": result.is_error, "text": text})
    read_only = {
        tool.name: bool(tool.annotations and tool.annotations.read_only_hint)
        for tool in tools
    }
    return {"read_only": read_only, "answers": answers}


if __name__ == "__main__":
    print(json.dumps(asyncio.run(drive(json.loads(sys.argv[1]), sys.argv[2:]))))
