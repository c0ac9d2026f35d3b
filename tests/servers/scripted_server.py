"""A language server for a toy subset of Python, which misbehaves on demand.

Its one error is a call of a name that no file defines with `def`. It reads the disk only when it
starts and when it is told of a change. It reads its orders from a JSON file at every message.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import unquote, urlsplit

ORDERS = Path(sys.argv[1])
disk, opened, versions, ballast = {}, {}, {}, []
started = time.monotonic()


def orders():
    return json.loads(ORDERS.read_text())


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.buffer.flush()


def path_of(uri):
    return Path(unquote(urlsplit(uri).path))


def load(path):
    disk.pop(path.as_uri(), None)
    if path.suffix == ".py" and path.is_file():
        disk[path.as_uri()] = path.read_bytes().decode(errors="replace")


def matches(text, pattern):
    """Each match outside comments and strings, with its range in UTF-16."""
    for row, line in enumerate(text.split("\n")):
        code = re.sub(r'"[^"]*"|#.*', lambda found: " " * len(found[0]), line)
        for found in re.finditer(pattern, code):
            a, b = (len(line[:at].encode("utf-16-le")) // 2 for at in found.span())
            yield (
                found[0],
                {"start": {"line": row, "character": a}, "end": {"line": row, "character": b}},
            )


def diagnostics(uri):
    texts = disk | opened
    defined = {name for text in texts.values() for name in re.findall(r"def (\w+)", text)}
    wording = orders().get("message", "{} is not defined")
    return [
        {"range": span, "severity": 1, "code": "undefined", "message": wording.format(name)}
        for name, span in matches(texts[uri], r"\w+(?=\()")
        if name not in defined
    ] + [
        {"range": span, "severity": 2, "message": "pass is poor style"}
        for _, span in matches(texts[uri], r"\bpass\b")
    ]


def uses(params):
    texts, uri, at = disk | opened, params["textDocument"]["uri"], params["position"]
    for name, span in matches(texts[uri], r"\w+"):
        start, end = span["start"], span["end"]
        if start["line"] == at["line"] and start["character"] <= at["character"] < end["character"]:
            is_early = time.monotonic() - started < orders().get("partial_for", 0)
            return {
                each: spans
                for each, text in texts.items()
                if (spans := [span for _, span in matches(text, rf"(?<![.\w]){name}\b")])
                and (each == uri or not is_early)
            }
    return {}


def workspace_edit(spans, text):
    given = orders()
    for span in (span for each in spans.values() for span in each):
        span["start"]["character"] += given.get("shift", 0)
    if "also" in given:
        spans[given["also"]] = [next(matches("x", "x"))[1]]
    changes = [
        {
            "textDocument": {
                "uri": uri,
                "version": versions[uri] - given.get("behind", 0) if uri in opened else None,
            },
            "edits": [{"range": span, "newText": text} for span in each],
        }
        for uri, each in spans.items()
    ]
    return {"documentChanges": changes + given.get("operations", [])}


def answer(method, params):
    if method == "initialize":
        for path in path_of(params["rootUri"]).rglob("*.py"):
            load(path)
        offered = {"renameProvider": True, "referencesProvider": True, "textDocumentSync": 1}
        offered |= {"workspace": {"fileOperations": {"willRename": {"filters": []}}}}
        offered |= {} if orders().get("publish") else {"diagnosticProvider": {}}
        return {"capabilities": offered | orders().get("capabilities", {})}
    if method == "textDocument/diagnostic":
        return {"kind": "full", "items": diagnostics(params["textDocument"]["uri"])}
    if method == "textDocument/references":
        return [{"uri": uri, "range": s} for uri, spans in uses(params).items() for s in spans]
    if method == "textDocument/rename":
        return workspace_edit(uses(params), params["newName"])
    if method == "workspace/willRenameFiles":
        old, new = (path_of(params["files"][0][key]).stem for key in ("oldUri", "newUri"))
        pattern = rf"(?<=from ){old}\b"
        found = {u: [s for _, s in matches(t, pattern)] for u, t in (disk | opened).items()}
        return workspace_edit({uri: spans for uri, spans in found.items() if spans}, new)
    return None


def publish(uri, found):
    params = {"uri": uri, "diagnostics": found}
    if orders().get("publish") == "versioned" and uri in opened:
        stale = {"range": next(matches("x", "x"))[1], "message": "of an older version"}
        old = {"uri": uri, "version": versions[uri] - 1, "diagnostics": [stale]}
        send(method="textDocument/publishDiagnostics", params=old)
        params["version"] = versions[uri]
    if orders().get("publish"):
        send(method="textDocument/publishDiagnostics", params=params)


def notice(method, params):
    if method in ("textDocument/didOpen", "textDocument/didChange"):
        document = params["textDocument"]
        opened[document["uri"]] = params.get("contentChanges", [document])[0]["text"]
        versions[document["uri"]] = document["version"]
        publish(document["uri"], diagnostics(document["uri"]))
    elif method == "textDocument/didClose":
        del opened[params["textDocument"]["uri"]]
        publish(params["textDocument"]["uri"], [])
    elif method == "workspace/didChangeWatchedFiles":
        for change in params["changes"]:
            load(path_of(change["uri"]))
    elif method == "initialized":
        for message in orders().get("announce", []):
            send(**message)
        ballast.append(b"x" * orders().get("megabytes", 0) * 2**20)
        if orders().get("child"):
            child = subprocess.Popen(["sleep", "600"])
            ORDERS.with_name("child").write_text(str(child.pid))


def main():
    while header := sys.stdin.buffer.readline():
        while sys.stdin.buffer.readline().strip():
            pass
        message = json.loads(sys.stdin.buffer.read(int(header.split()[1])))
        method = message.get("method")
        result = answer(method, message["params"]) if method and "id" in message else None
        with ORDERS.with_name("received").open("a") as log:
            print(json.dumps(message), file=log)
        while method in orders().get("hang", ()):
            time.sleep(0.01)
        if method in orders().get("crash", ()):
            print("panic: scripted", file=sys.stderr, flush=True)
            os._exit(3)
        if method and "id" in message:
            send(id=message["id"], **orders().get("replies", {}).get(method, {"result": result}))
        elif method:
            notice(method, message["params"])


main()
