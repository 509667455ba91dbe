"""Puts each request on stdin to the server that its arguments start, with the official client."""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters


async def main() -> None:
    async with Client(StdioServerParameters(command=sys.argv[1], args=sys.argv[2:])) as client:
        while line := await asyncio.to_thread(sys.stdin.readline):
            request = json.loads(line)
            if request["method"] == "tools/call":
                answer = await client.call_tool(**request["params"])
            elif request["method"] == "tools/list":
                answer = await client.list_tools()
            elif "id" in request:
                # The client has greeted the server in its own way.
                answer = None
            else:
                continue
            result = answer and answer.model_dump(mode="json", by_alias=True)
            print(json.dumps({"id": request["id"], "result": result}), flush=True)


asyncio.run(main())
