"""Four model APIs, as far as hosts need them: a turn's events, and what a request tells the model.

A call is (id, tool, arguments). A turn without calls says "done".
"""

import json
import time


def _strings(value):
    if isinstance(value, dict):
        return [
            text for key, each in value.items() if key not in _LABELS for text in _strings(each)
        ]
    if isinstance(value, list):
        return [text for each in value for text in _strings(each)]
    return [value] if isinstance(value, str) else []


_LABELS = {"type", "role", "id", "name", "tool_use_id", "tool_call_id", "call_id", "cache_control"}


def news(request):
    """All the text that follows the model's last turn: tools' results, and added context."""
    messages = request.get("messages") or request.get("input") or request.get("contents")
    own = [
        index
        for index, message in enumerate(messages)
        if message.get("role") in ("assistant", "model")
        or message.get("type") in ("function_call", "custom_tool_call")
    ]
    return "\n".join(_strings(messages[own[-1] + 1 if own else 0 :]))


def tool_names(request):
    tools = [
        t for each in request.get("tools", []) for t in each.get("functionDeclarations", [each])
    ]
    return [tool.get("function", tool).get("name") for tool in tools]


def is_turn(request):
    """False for a host's side requests, such as that for a title."""
    has_tools = request.get("tools") or "additional_tools" in str(request.get("input", ""))[:400]
    return bool(has_tools) and not (request.get("text") or {}).get("format")


def reply(path, request, calls):
    """The content type and body that answer a request."""
    if "count" in path.lower():
        return "application/json", '{"input_tokens": 1, "totalTokens": 1}'
    if "/messages" in path:
        events = _anthropic(calls, request["model"])
        if not request.get("stream"):
            whole = {"content": [{"type": "text", "text": "done"}], "stop_reason": "end_turn"}
            return "application/json", json.dumps(events[0]["message"] | whole)
    elif "/chat/" in path:
        events = _chat(calls)
    elif "/responses" in path:
        events = _responses(calls)
    else:
        events = [_gemini(calls)]
        if "stream" not in path:
            return "application/json", json.dumps(events[0])
    stream = "".join(
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        for event in events
    )
    return "text/event-stream", stream + "data: [DONE]\n\n" * ("/chat/" in path)


def _anthropic(calls, model):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{time.time_ns()}", "type": "message", "role": "assistant"}
    message |= {"model": model, "content": [], "usage": usage}
    blocks = [
        (
            {"type": "tool_use", "id": identity, "name": tool, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(arguments)},
        )
        for identity, tool, arguments in calls
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": "done"})]
    events = [{"type": "message_start", "message": message}]
    for index, (block, delta) in enumerate(blocks):
        events += [
            {"type": "content_block_start", "index": index, "content_block": block},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    stop = {"stop_reason": "tool_use" if calls else "end_turn"}
    return [
        *events,
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def _chat(calls):
    listed = [
        {
            "index": index,
            "id": identity,
            "type": "function",
            "function": {"name": tool, "arguments": json.dumps(arguments)},
        }
        for index, (identity, tool, arguments) in enumerate(calls)
    ]
    delta = {"role": "assistant"} | ({"tool_calls": listed} if calls else {"content": "done"})
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "mock"}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return [
        chunk | {"choices": [{"index": 0, "delta": delta}]},
        chunk | {"choices": [end], "usage": usage},
    ]


def _responses(calls):
    """Arguments that are a string make a freeform call. A tool may be `namespace.name`."""
    items = []
    for identity, tool, arguments in calls:
        namespace, _, name = tool.rpartition(".")
        item = {"call_id": identity, "name": name} | ({"namespace": namespace} if namespace else {})
        if isinstance(arguments, str):
            items.append(item | {"type": "custom_tool_call", "input": arguments})
        else:
            items.append(item | {"type": "function_call", "arguments": json.dumps(arguments)})
    text = [{"type": "output_text", "text": "done"}]
    items = items or [{"type": "message", "role": "assistant", "id": "m", "content": text}]
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": {"id": "r"}},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": "response.completed", "response": {"id": "r", "usage": usage}},
    ]


def _gemini(calls):
    parts = [{"functionCall": {"id": i, "name": tool, "args": given}} for i, tool, given in calls]
    content = {"role": "model", "parts": parts or [{"text": "done"}]}
    return {
        "candidates": [{"content": content, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    }
