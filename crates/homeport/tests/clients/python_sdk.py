"""Carries out the orders of sdks.rs with the official Python client."""

import asyncio
import json
import sys

from jsonschema import Draft202012Validator
from mcp import Client, MCPError, StdioServerParameters, types


async def main(setup):
    order, seen, progress = {}, {}, []

    async def ask_owner(_context, params):
        seen["questions"].append(params.message)
        return types.ElicitResult(**order["owner"])

    async def note_progress(done, total, _message):
        progress.append([done, total])

    server = setup.get("url") or StdioServerParameters(**setup["program"])
    owner = ask_owner if setup["canAsk"] else None
    async with Client(server, mode=setup["mode"], elicitation_callback=owner) as client:
        while line := await asyncio.to_thread(sys.stdin.readline):
            order, seen = json.loads(line), {"questions": [], "progress": progress, "complaints": []}
            match order:
                case {"call": params}:
                    try:
                        seen["result"] = plain(await client.call_tool(**params, progress_callback=note_progress))
                    except MCPError as error:
                        seen["error"] = str(error)
                case {"start": params}:
                    progress.clear()
                    started = asyncio.create_task(client.call_tool(**params, progress_callback=note_progress))
                case {"finish": True}:
                    seen["result"] = plain(await started)
                case {"cancel": True}:
                    started.cancel()
                case {"list": True}:
                    seen["version"] = client.protocol_version
                    seen["tools"] = plain(await client.list_tools())["tools"]
                    seen["prompts"] = plain(await client.list_prompts())["prompts"]
                    for tool in seen["tools"]:
                        Draft202012Validator.check_schema(tool["inputSchema"])
            print(json.dumps(seen), flush=True)


def plain(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


asyncio.run(main(json.loads(sys.argv[1])))
