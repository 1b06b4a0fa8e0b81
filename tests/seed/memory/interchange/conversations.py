"""Made-up files of each program, from a list of messages."""

import json

AT = "2025-06-01T08:00:00Z"


def lines(records):
    return "".join(json.dumps(each) + "\n" for each in records)


def chatgpt(messages, id="c"):
    nodes = {str(n): {"parent": str(n - 1), "message": each} for n, each in enumerate(messages)}
    return {"id": id, "mapping": nodes, "current_node": str(len(nodes) - 1)}


def chatgpt_message(role, text, **more):
    return {
        "author": {"role": role},
        "content": {"parts": [text]},
        "create_time": 1748764800,
    } | more


def claude_message(uuid, sender, text, **more):
    content = [{"type": "text", "text": text}]
    return {"uuid": uuid, "sender": sender, "content": content, "created_at": AT} | more


def claude_line(uuid, parent, role, content, **more):
    line = {"type": role, "uuid": uuid, "parentUuid": parent, "timestamp": AT}
    return line | {"message": {"content": content}} | more


def codex_line(role, *texts):
    content = [{"type": "input_text", "text": text} for text in texts]
    payload = {"type": "message", "role": role, "content": content}
    return {"timestamp": AT, "type": "response_item", "payload": payload}


def gemini_message(id, type, content, **more):
    return {"id": id, "type": type, "content": content, "timestamp": AT} | more


def activity(title, html="", product="Gemini Apps"):
    entry = {"header": product, "title": title, "time": AT}
    return entry | ({"safeHtmlItem": [{"html": html}]} if html else {})


def letta_message(role, text, **calls):
    calls = [{"function": {"name": k, "arguments": json.dumps(v)}} for k, v in calls.items()]
    content = [{"type": "text", "text": text}]
    return {"role": role, "content": content, "tool_calls": calls, "created_at": AT}
