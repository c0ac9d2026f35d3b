// What opencode's edit, write and apply_patch do, for when the daemon has no part in a call:
// opencode gives a plugin no way to run the tool that it has replaced. Texts match exactly.
// They are handled as one character for each byte, so that a file need not be UTF-8.
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";

const bytesOf = (text) => Buffer.from(text).toString("latin1");
const textOf = (bytes) => Buffer.from(bytes, "latin1").toString();
const BOM = bytesOf("\uFEFF");

/**
 * Answers as `editFile` does a preview; with `write`, makes the changes too. It is synchronous, so
 * that no parallel call comes between its read and its write.
 */
export function planOnDisk(root, call, { write = false } = {}) {
  const sections = call.patch === undefined ? [call] : parsePatch(call.patch);
  const files = [];
  // By path, what the earlier sections leave there.
  const planned = new Map();
  for (const section of sections) {
    const [path, destination] = [section.path, section.to].map((p) => p && resolve(root, p));
    try {
      const before = planned.has(path) ? planned.get(path) : readBytes(path);
      const after = changed(before, section);
      files.push({ path, destination, before, after });
      planned.set(path, undefined).set(destination ?? path, after);
    } catch (error) {
      return { ok: false, text: `${section.path}: ${error.message}`, paths: [path] };
    }
  }
  for (const { path, destination, after } of write ? files : []) {
    if (after === undefined) {
      rmSync(path);
      continue;
    }
    mkdirSync(dirname(destination ?? path), { recursive: true });
    if (destination) renameSync(path, destination);
    writeFileSync(destination ?? path, after, "latin1");
  }
  const paths = files.flatMap(({ path, destination }) =>
    destination ? [path, destination] : path,
  );
  return { ok: true, text: `Changed ${paths.join(", ")}.`, paths, changes: files.map(describe) };
}

function readBytes(path) {
  try {
    return readFileSync(path, "latin1");
  } catch (error) {
    if (error.code !== "ENOENT") throw error;
  }
}

function changed(before, { content, edits, remove }) {
  if (content !== undefined) return bytesOf(content);
  if (!before && edits[0]?.old === "" && !edits[0].isHunk) return bytesOf(edits[0].new);
  if (before === undefined) throw new Error("The file does not exist.");
  if (remove) return undefined;
  const ending = before.includes("\r\n") ? "\r\n" : "\n";
  const inFileForm = (text) => bytesOf(text).replace(/\r?\n/g, ending);
  let text = before;
  for (const edit of edits) {
    const [old, replacement] = [edit.old, edit.new].map(inFileForm);
    text = edit.isHunk
      ? withHunk(text, old, replacement, bytesOf(edit.scope), ending)
      : withReplacement(text, old, replacement, edit.all);
  }
  return text;
}

function withReplacement(text, old, replacement, all) {
  const parts = old ? text.split(old) : [text];
  if (parts.length === 1) throw new Error("The text to replace is not in the file.");
  if (parts.length > 2 && !all) throw new Error("The text to replace is there more than once.");
  return parts.join(replacement);
}

/** A hunk is whole lines, each with the ending before it. It applies after its `@@` line. */
function withHunk(text, old, replacement, scope, ending) {
  const bom = text.startsWith(BOM) ? BOM : "";
  const last = text.endsWith("\n") || !text ? "" : ending;
  const lines = ending + text.slice(bom.length) + last;
  if (!old && !replacement) return text;
  if (!old) return text + last + replacement.slice(ending.length) + ending;
  const start = scope ? lines.indexOf(scope) : 0;
  const at =
    start < 0 ? -1 : lines.indexOf(old + ending, Math.max(lines.lastIndexOf(ending, start), 0));
  if (at < 0) throw new Error("A hunk's lines are not in the file.");
  if (!scope && lines.includes(old + ending, at + 1))
    throw new Error("A hunk fits several places.");
  const result = lines.slice(0, at) + replacement + lines.slice(at + old.length);
  return bom + result.slice(ending.length, result.length - last.length);
}

function parsePatch(patch) {
  const parts = patch.replaceAll("\r\n", "\n").split(/^\*\*\* (Add|Update|Delete) File: (.*)\n/m);
  const sections = [];
  for (let index = 1; index < parts.length; index += 3) {
    const [verb, path, body] = parts.slice(index, index + 3);
    const to = body.match(/^\*\*\* Move to: (.*)/)?.[1].trim();
    const hunks = body
      .replace(/^\*\*\* .*\n?/gm, "")
      .split(/^(?=@@)/m)
      .filter(Boolean);
    const edits = hunks.map((hunk) => {
      const rows = hunk.replace(/\n+$/, "").split("\n");
      const scope = rows[0].startsWith("@@") ? rows.shift().slice(2).trim() : "";
      const without = (sign) =>
        rows.filter((row) => row[0] !== sign).map((row) => `\n${row.slice(1)}`);
      return { isHunk: true, scope, old: without("+").join(""), new: without("-").join("") };
    });
    const content = verb === "Add" ? (edits[0] ? `${edits[0].new.slice(1)}\n` : "") : undefined;
    sections.push({ path: path.trim(), to, edits, content, remove: verb === "Delete" });
  }
  if (!sections.length) throw new Error("The patch names no file.");
  return sections;
}

/** One hunk, from the first line that differs to the last. */
function describe({ path, destination, before, after }) {
  const [old, now] = [before, after].map((text) =>
    text ? textOf(text).replace(/\n$/, "").split("\n") : [],
  );
  let first = 0;
  while (first < old.length && old[first] === now[first]) first++;
  while (Math.min(old.length, now.length) > first && old.at(-1) === now.at(-1)) {
    old.pop();
    now.pop();
  }
  const [removed, added] = [old.slice(first), now.slice(first)];
  const lines = [...removed.map((line) => `-${line}`), ...added.map((line) => `+${line}`)];
  const numbers = `@@ -${first + 1},${removed.length} +${first + 1},${added.length} @@`;
  const diff = [`--- ${path}`, `+++ ${destination ?? path}`, numbers, ...lines, ""].join("\n");
  const kind = before === undefined ? "created" : after === undefined ? "deleted" : "changed";
  return { path, kind: destination ? "moved" : kind, destination, diff, hunks: [{ lines }] };
}
