// Ropewalk under pi's read, edit, write and bash. The definitions stay pi's own, with a new
// `execute`, so other extensions' prompts and rules see the calls as they did.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import * as host from "@earendil-works/pi-coding-agent";
import { Link, sideOf } from "./link.mjs";
import { caller, nodeIo } from "./node.mjs";

const UNREADABLE = Symbol("a file that the model may not read");

const link = new Link();
// The calls whose nested calls only ask whether other extensions allow them.
const probing = new Set();
// The files whose read they have allowed.
const readable = new Set();

function isProbe(id) {
  return /\/\d+$/.test(id) && probing.has(id.replace(/\/\d+$/, ""));
}

async function probed(id, probe) {
  probing.add(id);
  return probe().finally(() => probing.delete(id));
}

async function mayRead(ctx, path, signal) {
  return !(await ctx.executeTool("read", { path }, { signal })).isError;
}

function io(ctx) {
  return nodeIo((text) => (ctx.hasUI ? ctx.ui.notify(text, "warning") : console.error(text)));
}

/** As `io`, inside a tool's call, which can ask other extensions about a file. */
function ioOfCall(ctx, id, signal) {
  const ask = async (path) => readable.has(path) || probed(id, () => mayRead(ctx, path, signal));
  return { ...io(ctx), mayRead: ask };
}

function callOf(ctx, id, tool) {
  return caller("pi", ctx.sessionManager.getSessionId(), ctx.cwd, id, tool);
}

function absolute(ctx, path) {
  return resolve(ctx.cwd, path.replace(/^@/, "").replace(/^~(?=\/|$)/, homedir()));
}

function content(text) {
  return text ? [{ type: "text", text }] : [];
}

/** Hunks in the form that pi draws. */
function details({ hunks, diff }) {
  const rows = hunks.flatMap(({ oldStart, newStart, lines }, index) => [
    ...(index ? ["     ..."] : []),
    ...lines.map((line) => {
      const number = line[0] === "-" ? oldStart++ : newStart++;
      if (line[0] === " ") oldStart++;
      return `${line[0]}${String(number).padStart(3)} ${line.slice(1)}`;
    }),
  ]);
  const firstChangedLine = hunks[0]?.newStart + hunks[0]?.lines.findIndex((l) => l[0] !== " ");
  return { diff: rows.join("\n"), patch: diff, firstChangedLine };
}

function reading(cwd, options) {
  const own = host.createReadToolDefinition(cwd, options);
  async function execute(id, input, signal, onUpdate, ctx) {
    if (isProbe(id)) return { content: content("Allowed.") };
    const asked = { ...callOf(ctx, id, "read"), path: absolute(ctx, input.path) };
    readable.add(asked.path);
    const [offset, limit] = [input.offset, input.limit].map((n) => Math.max(Math.trunc(n), 0));
    const seen = await link.ask(ioOfCall(ctx, id, signal), "readFile", { ...asked, offset, limit });
    if (seen && !seen.ok) throw new Error(seen.text);
    const [tool, page] = seen?.lines ? readingPage(cwd, seen) : [own];
    const result = await tool.execute(id, { ...input, ...page }, signal, onUpdate, ctx);
    return { ...result, content: [...result.content, ...content(seen?.text)] };
  }
  return { ...own, execute };
}

/** pi's read of a file whose other lines are empty, and the limit that keeps it to the page. */
function readingPage(cwd, { lines, first, lineCount }) {
  const after = lineCount - first - lines.length;
  const text = "\n".repeat(first) + lines.join("\n") + "\n".repeat(after);
  const operations = { access: async () => {}, readFile: async () => Buffer.from(text) };
  return [host.createReadToolDefinition(cwd, { operations }), { limit: lines.length || 1 }];
}

function writing(own, change) {
  async function execute(id, input, signal, onUpdate, ctx) {
    if (isProbe(id)) return { content: content("Allowed.") };
    const [call, path] = [callOf(ctx, id, own.name), absolute(ctx, input.path)];
    const runOwn = () => own.execute(id, input, signal, onUpdate, ctx);
    // The queue keeps parallel calls to one file in the order in which the model made them.
    const answer = await host.withFileMutationQueue(path, async () => {
      signal?.throwIfAborted();
      // Our answers show lines of the file, which a rule may keep from the model.
      const isKnown = readable.has(path) || !existsSync(path);
      if (!isKnown && !(await probed(id, () => mayRead(ctx, input.path, signal))))
        return UNREADABLE;
      return link.askIfCovered(ioOfCall(ctx, id, signal), "editFile", {
        ...call,
        path,
        ...change(input),
      });
    });
    if (!answer) return runOwn();
    if (answer === UNREADABLE) {
      const { out, refusal } = await link.underLease(io(ctx), call, path, runOwn);
      if (refusal) throw new Error(refusal);
      return out;
    }
    if (!answer.ok) throw new Error(answer.text);
    return { content: content(answer.text), details: answer.changes && details(answer.changes[0]) };
  }
  return { ...own, execute };
}

/** Each of its files first goes past other extensions' rules and modes, as a read and an edit. */
function companion({ name, description, inputSchema }) {
  async function execute(id, input, signal, _onUpdate, ctx) {
    const asked = { ...callOf(ctx, id, name), arguments: input };
    const planned = await probed(id, () => allowed(ctx, asked, signal));
    signal?.throwIfAborted();
    const answer = await link.runTool(ioOfCall(ctx, id, signal), planned);
    if (!answer.ok) throw new Error(answer.text);
    return { content: content(answer.text) };
  }
  return { name, label: name, description, parameters: inputSchema, execute };
}

/** A call's preview, if other extensions allow it. */
async function allowed(ctx, asked, signal) {
  const planned = await link.previewTool(io(ctx), asked, async (paths) => {
    const hidden = [];
    for (const path of paths) {
      if (!(await mayRead(ctx, path, signal))) hidden.push(path);
    }
    return hidden;
  });
  if (planned.isDown) throw new Error(planned.text);
  const changes = new Map(planned.changes?.map((each) => [each.path, each]));
  for (const path of planned.writes ?? []) {
    const [oldText, newText] = ["-", "+"].map((sign) => sideOf(changes.get(path), sign));
    const outcome = await ctx.executeTool(
      "edit",
      { path, edits: [{ oldText, newText }] },
      { signal },
    );
    if (!outcome.isError) continue;
    const why = (outcome.result ?? outcome).content.map((part) => part.text).join(" ");
    throw new Error(`You may not edit ${path} now, so nothing was changed: ${why}`);
  }
  return planned;
}

/** Leaves alone a tool that another extension has replaced, perhaps with one that runs elsewhere. */
async function start(pi, ctx) {
  // Whatever has changed in pi must throw here, while its own tools are still in place.
  callOf(ctx);
  await host.withFileMutationQueue(ctx.cwd, async () => {});
  const tools = pi.getAllTools();
  const others = tools.filter(({ sourceInfo }) => sourceInfo.source !== "builtin");
  const taken = new Set(others.map((tool) => tool.name));
  if (["read", "edit", "write"].some((name) => taken.has(name))) {
    return link.stepAside(io(ctx), "another extension has replaced read, edit or write");
  }
  const active = pi.getActiveTools();
  const autoResizeImages = pi.getSettings().images?.autoResize;
  const replacements = ({ edits }) => ({
    edits: edits.map(({ oldText, newText }) => ({ old: oldText, new: newText })),
  });
  const definitions = [
    reading(ctx.cwd, { autoResizeImages }),
    writing(host.createEditToolDefinition(ctx.cwd), replacements),
    writing(host.createWriteToolDefinition(ctx.cwd), (input) => ({ content: input.content })),
  ];
  const offered = ((await link.ask(io(ctx), "listTools")) ?? []).filter((t) => !taken.has(t.name));
  for (const tool of [...definitions, ...offered.map(companion)]) pi.registerTool(tool);
  const wanted = offered.filter((tool) => active.includes(tool.readOnly ? "read" : "edit"));
  pi.setActiveTools([...active, ...wanted.map((tool) => tool.name)]);
  await link.ask(io(ctx), "watch", { roots: [ctx.cwd] });
}

export default function ropewalk(pi) {
  const commands = new Map();
  let isStarted = false;
  // A handler that throws would block its call.
  const on = (event, handle) =>
    pi.on(event, async (e, ctx) => {
      try {
        return await handle(e, ctx);
      } catch (error) {
        link.stepAside(io(ctx), `its extension does not fit this version of pi (${error.message})`);
      }
    });

  on("session_start", async (_e, ctx) => {
    if (isStarted) return;
    isStarted = true;
    await start(pi, ctx);
  });
  on("tool_call", async ({ toolName, toolCallId, input }, ctx) => {
    if (toolName !== "bash") return;
    const call = { ...callOf(ctx, toolCallId, "bash"), command: input.command, pid: process.pid };
    const timeout = (input.timeout ?? 3600) + 60;
    commands.set(toolCallId, await link.beginCommand(io(ctx), { ...call, timeout }));
  });
  const end = (id, how) => {
    const ending = commands.get(id);
    commands.delete(id);
    return ending?.(how);
  };
  on("tool_result", async (e) => {
    const note = await end(e.toolCallId);
    const { structuredContent } = e;
    if (note) return { content: [...e.content, ...content(note)], structuredContent };
  });
  // A call that another extension blocked has no result.
  on("tool_execution_end", async (e) => void (await end(e.toolCallId, { ran: false })));
}
