import asyncio

from mcp import Client

from seed.integrations.mcp import server


def test_every_tool_refuses_an_argument_that_it_lacks(enrolled):
    vault, _, _ = enrolled

    async def converse():
        async with Client(server(vault, allow_signal=True)) as client:
            for tool in (await client.list_tools()).tools:
                assert tool.input_schema["additionalProperties"] is False
                given = {"text": "Has diabetes"} if tool.name == "remember" else {}
                result = await client.call_tool(tool.name, given | {"senstive": True})
                assert result.is_error and "no argument 'senstive'" in result.content[0].text
            assert not (await client.call_tool("remember", {"text": "Likes tea"})).is_error

    asyncio.run(converse())
    assert {item.text for item in vault.memory.items()} == {"Met Quoxal", "Likes tea"}
