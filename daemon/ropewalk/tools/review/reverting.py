"""A person's undo or revert, from the terminal or an editor, and its answer."""

import os
import re
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from ropewalk.dialects import PERSON_DIALECT
from ropewalk.dialects.registry import DIALECTS
from ropewalk.edits.refusal import Refusal
from ropewalk.review.choices import Remark
from ropewalk.review.conflicts import ConflictRefusal
from ropewalk.review.notes import named
from ropewalk.review.undo import Undoer, UndoReport
from ropewalk.review.undo_planner import UndoOptions
from ropewalk.tools.context import Context
from ropewalk.tools.refusals import answer_refusal
from ropewalk.workspace.access import Access
from ropewalk.workspace.sessions import Caller, Session
from ropewalk.workspace.tracking.git import Repositories
from ropewalk.workspace.workspace import Workspace

_Json = dict[str, Any]
# What the person asked for: an undo in the terminal, or in an editor a revert or its taking back.
Verb = Literal["undo", "revert", "restore"]
_UNCHANGED = "Nothing was changed."
_NOTHING_LEFT = (
    "There is nothing left to undo there: it is already gone, committed, kept or undone."
)


def take_back(
    workspace: Workspace,
    run: Callable[[Undoer[_Json]], _Json | None],
    options: UndoOptions,
    place: str,
    folder: str,
    umask: int = 0o022,
    verb: Verb = "undo",
) -> _Json:
    """Undoes for a person, who may reach any file. `place` is the editor or the terminal.

    Paths in the answer are relative to `folder`. A conflict says in `canForce`, `hasRest` and
    `undoFirst` what can be done next. In an editor, the answer has a `summary` of one line.
    """
    answer = _take_back(workspace, run, options, place, folder, umask, verb)
    if verb != "undo":
        text = re.sub(r"^Cannot undo( change \d+)?", f"Cannot {verb}", answer["text"], flags=re.M)
        answer |= {"text": text, "summary": _summary(text)}
    return answer


def _summary(text: str) -> str:
    lines = text.splitlines()
    return lines[1] if lines[0] == _UNCHANGED and len(lines) > 1 else lines[0]


def _take_back(
    workspace: Workspace,
    run: Callable[[Undoer[_Json]], _Json | None],
    options: UndoOptions,
    place: str,
    folder: str,
    umask: int,
    verb: Verb,
) -> _Json:
    workspace.settle_leftovers()
    access = Access([folder, "/"], workspace.policy, for_person=True)
    session = Session("person", lasting=False)
    caller = Caller(session, access, f"you ({place})", "undo", os.urandom(8).hex(), umask)
    try:
        with workspace.undoing.holding([folder]), Repositories() as repositories:
            undoer = Undoer(
                workspace, caller, options, repositories, partial(_answer, access, verb)
            )
            return run(undoer) or _refusal("nothing_to_undo", _NOTHING_LEFT)
    except Refusal as refusal:
        context = Context(workspace, caller, DIALECTS[PERSON_DIALECT])
        answer = _refusal(refusal.code, answer_refusal(context, refusal, mutation=True).text)
        if isinstance(refusal, ConflictRefusal):
            first = {operation for each in refusal.conflicts for operation in each.first}
            answer |= {
                "conflicts": [conflict.path for conflict in refusal.conflicts],
                "canForce": refusal.can_force,
                "hasRest": refusal.has_rest,
                "undoFirst": sorted(first, reverse=True),
            }
        return answer
    except OSError as error:
        return _refusal("io_error", f"{error.filename}: {error.strerror}.")


def _answer(access: Access, verb: Verb, report: UndoReport) -> _Json:
    outcome = report.outcome
    if not report.did_something:
        text = "\n".join([_UNCHANGED, *report.notes])
        if Remark.SPARED in report.remarks:
            return _refusal("committed", f"{text}\nTo take it back, undo it by its id in the log.")
        return (
            {"ok": True, "text": text}
            if report.notes
            else _refusal("nothing_to_undo", _NOTHING_LEFT)
        )
    ids = sorted({part[0] for part in outcome.plan.reverses})
    what = f"change {ids[0]}" if len(ids) == 1 else f"{len(ids)} changes"
    names = [access.name(each.destination or each.path) for each in outcome.records]
    done = {
        "undo": f"Undid {what}",
        "revert": f"Reverted {what}",
        "restore": "Took the revert back",
    }
    lines = [f"{done[verb]} in {named(names)}." if names else f"{done[verb]}; no byte differs."]
    lines += report.notes
    lines += [each.cause for each in outcome.save_status.values() if each.cause]
    lines += [f"To redo: ropewalk undo {outcome.operation}"] if names and verb == "undo" else []
    return {"ok": True, "text": "\n".join(lines), "operation": outcome.operation}


def _refusal(code: str, text: str) -> _Json:
    return {"ok": False, "text": text, "code": code}
