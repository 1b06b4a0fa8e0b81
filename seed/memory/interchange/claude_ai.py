"""Claude.ai's export: `conversations.json` and `memories.json`. A team's holds every member's."""

from seed.memory.files import jsonstream, markdown
from seed.memory.files.inputs import Input
from seed.memory.files.intake import Intake, moment
from seed.memory.files.jsonstream import Record, first, listed, member, string
from seed.memory.interchange import turns

LISTS = ("conversations",)
_ROLES = {"human": "user", "user": "user", "assistant": "assistant"}


def fits(record: Record) -> bool:
    return isinstance(record.get("chat_messages"), list) or bool(_memories(record))


def _memories(record: Record) -> list[str]:
    projects = member(record, "project_memories")
    texts = [member(record, "conversations_memory")]
    if isinstance(projects, dict) and ("account_uuid" in record or texts[0]):
        texts += projects.values()
    return list(filter(None, map(string, texts)))


def _conversation(intake: Intake, where: str, conversation: Record) -> None:
    messages = listed(conversation, "chat_messages")
    if not messages:
        intake.skip(where, "no messages")
    ids = [string(each, "uuid") or str(number) for number, each in enumerate(messages)]
    parents = dict(
        zip(ids, (string(each, "parent_message_uuid") for each in messages), strict=True)
    )
    if (current := string(conversation, "current_leaf_message_uuid")) in parents:
        parents[current] = parents.pop(current)  # as if it were the latest
    # An edited first message has no parent among the messages, but shares the id of one.
    roots = dict.fromkeys(set(parents.values()) - parents.keys() - {""}, "")
    abandoned = turns.side_branches(roots | parents, set(parents))
    name = string(conversation, "uuid") or string(conversation, "created_at")
    talk = turns.Conversation(intake, conversation.get("created_at"))
    for number, (id, message) in enumerate(zip(ids, messages, strict=True), 1):
        place, role = f"{where}, message {number}", _ROLES.get(string(message, "sender"))
        blocks = listed(message, "content")
        # Beside blocks, `text` also holds reasoning, and a notice in place of each tool call.
        text = "\n".join(turns.texts(blocks)) if blocks else string(message, "text")
        if id in abandoned:
            intake.skip(place, turns.ABANDONED)
        elif not role or not text:
            intake.skip(place, "a message without a person's or the assistant's words")
        else:
            talk.say(place, ("claude-ai", name, id), role, text, member(message, "created_at"))
            if first(message, "attachments", "files"):
                intake.skip(place, turns.ATTACHED)
            if any(string(block, "type") == "tool_use" for block in blocks):
                intake.skip(place, "the tool calls or artifacts of a message")


def read(file: Input, intake: Intake) -> None:
    for where, record in jsonstream.records(file, intake.skip, "conversation", LISTS):
        account = string(record, "account", "uuid") or string(record, "account_uuid")
        if not intake.owns(where, "claude-ai", account):
            continue
        if not (memories := _memories(record)):
            _conversation(intake, where, record)
        at = moment(first(record, "updated_at", "created_at") or file.modified)
        for memory in memories:
            for passage in markdown.passages(memory):
                intake.take(where, ("claude-ai", passage.text()), passage.text(), at=at)
