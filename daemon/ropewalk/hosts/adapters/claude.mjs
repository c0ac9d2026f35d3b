// Ropewalk under Claude Code's Read, Edit, Write, NotebookEdit and Bash.
// `tool.run` fires once a call is allowed, so prompts, modes and rules have had their say.
import { Link, sideOf } from "./link.mjs";

const OWN_TOOL = /^mcp__ropewalk__/;
// Claude Code refuses these from the disk's text, before it asks anyone.
const MISS = /String to replace not found|Found \d+ matches of|File does not exist/;
const MOST_PROMPT_LINES = 24;

const link = new Link();
// By call: the edit that a stand-in stands for, and the preview of a companion that the rules let through.
const standIns = new Map();
const approvals = new Map();
// By agent, the tools that it was given. A subagent such as Explore has no Edit.
const offers = new Map();

function io($) {
  return {
    post: (socketPath, path, body, timeoutMs) =>
      $.http.fetch(`http://ropewalk${path}`, { method: "POST", body, socketPath, timeoutMs }),
    run: (command, env, timeoutMs) => $.process.run(command, { env, timeoutMs }),
    home: () => $.env.get("ROPEWALK_HOME"),
    tell: (text) => $.ui.log(text),
    mayRead: async (file_path) =>
      (await $.tool.check({ tool: "Read", input: { file_path } })).decision === "allow",
  };
}

async function caller($, e, tool = e.tool) {
  const [id, root] = await Promise.all([$.session.id(), $.session.root()]);
  const session = e.agentId ? `${e.agentId}-${id}` : id;
  return { agent: "claude", session, roots: [root], id: e.tool_use_id, tool };
}

function change(e) {
  if (e.tool === "Write") return { path: e.file_path, content: e.content };
  return {
    path: e.file_path,
    edits: [{ old: e.old_string, new: e.new_string, all: e.replace_all }],
  };
}

function noted(out, text) {
  return text && !out.deny ? { ...out, context: [...(out.context ?? []), text] } : out;
}

async function start($, e, next) {
  const started = await next(e);
  const companions = (await link.ask(io($), "listTools")) ?? [];
  for (const { name, description, inputSchema, readOnly } of companions) {
    const traits = readOnly ? { isReadOnly: true, isConcurrencySafe: true } : {};
    await $.tool.register({ name, description, inputSchema, isDeferred: false, ...traits });
  }
  await link.ask(io($), "watch", { roots: [await $.session.root()] });
  return started;
}

async function read($, e, next) {
  const asked = { ...(await caller($, e)), path: e.file_path, offset: e.offset, limit: e.limit };
  const seen = await link.ask(io($), "readFile", asked);
  if (seen && !seen.ok) return { deny: seen.text };
  const out = await next(e); // also for unsaved text, or Edit would find the file unread
  if (!seen?.lines || out.result?.type === "notebook") return noted(out, seen?.text);
  const { lines } = seen;
  const end = seen.first + lines.length;
  const file = {
    filePath: e.file_path,
    content: lines.join("\n"),
    startLine: seen.first + 1,
    numLines: lines.length,
    totalLines: seen.lineCount,
  };
  const more = end < seen.lineCount ? ` Read on with offset ${end + 1}.` : "";
  return noted({ result: { type: "text", file } }, (seen.text ?? "") + more);
}

/** Claude Code writes a saved file itself, since its rewind covers only that. */
async function write($, e, next) {
  const standIn = standIns.get(e.tool_use_id);
  if (standIn && standIn.shown !== e.new_string) {
    return {
      deny: "The edit was changed in the prompt, but its file is unsaved. Nothing changed.",
    };
  }
  const call = await caller($, e);
  const meant = standIn?.meant ?? e;
  const answer = await link.askIfCovered(io($), "editFile", {
    ...call,
    ...change(meant),
    lease: !standIn,
  });
  if (!answer) return standIn ? { deny: "The edit did not reach the editor. Try again." } : next(e);
  if (!answer.ok) return { deny: answer.text };
  if (answer.leased) return written(await link.releaseAfter(io($), call, () => next(e)));
  const [made] = answer.changes ?? [];
  const common = { filePath: e.file_path, originalFile: null, structuredPatch: made?.hunks ?? [] };
  const result =
    e.tool === "Write"
      ? { ...common, type: made?.kind === "created" ? "create" : "update", content: e.content }
      : {
          ...common,
          oldString: meant.old_string,
          newString: meant.new_string,
          replaceAll: Boolean(meant.replace_all),
          userModified: false,
        };
  return noted({ result }, answer.text);
}

async function writeNotebook($, e, next) {
  const call = await caller($, e);
  return written(await link.underLease(io($), call, e.notebook_path, () => next(e)));
}

function written({ out, note, refusal }) {
  return refusal ? { deny: refusal } : noted(out, note);
}

/** Diagnoses a miss. If the quote is in unsaved text, a stand-in takes it through the prompt. */
async function mendMiss($, e, next) {
  const out = await next(e);
  if (!out.isError || !MISS.test(out.text)) return out;
  const reading = await $.tool.check({ tool: "Read", input: { file_path: e.file_path } });
  if (reading.decision === "deny") return out;
  const asked = { ...(await caller($, e)), ...change(e), preview: true };
  const planned = await link.askIfCovered(io($), "editFile", asked);
  if (planned && !planned.ok && reading.decision === "allow") return { deny: planned.text };
  if (!planned?.standIn) return out;
  const { old: old_string, new: new_string } = planned.standIn;
  standIns.set(e.tool_use_id, { meant: e, shown: new_string });
  try {
    return await next({ ...e, old_string, new_string, replace_all: false });
  } finally {
    standIns.delete(e.tool_use_id);
  }
}

async function shell($, e, next) {
  const [call, cwd] = await Promise.all([caller($, e), $.session.cwd()]);
  const timeout = Math.max(e.timeout / 1000 || 0, 600) + 60;
  const end = await link.beginCommand(io($), { ...call, cwd, command: e.command, timeout });
  let out;
  let note;
  try {
    out = await next(e);
  } finally {
    note = await end();
  }
  return noted(out, note);
}

/** A companion is allowed as far as Read and Edit would be, for each file that it touches. */
async function checkCompanion($, e, next) {
  const own = await next(e);
  if (own.decision === "deny") return own;
  const name = e.tool.replace(OWN_TOOL, "");
  const cwd = e.agentId && (await $.session.cwd());
  const asked = { ...(await caller($, e, name)), cwd, arguments: e.input };
  const verdicts = [];
  const planned = await link.previewTool(io($), asked, async (paths) => {
    const check = (file_path) => $.tool.check({ tool: "Read", input: { file_path } });
    const reads = await Promise.all(paths.map(check));
    verdicts.push(...reads.filter(({ decision }) => decision !== "deny"));
    return paths.filter((_, index) => reads[index].decision === "deny");
  });
  if (planned.isDown) return { decision: "deny", reason: planned.text };
  if (planned.writes && offers.get(e.agentId)?.has("Edit") === false) {
    return { decision: "deny", reason: "Denied, as this agent may not edit files." };
  }
  const changes = new Map(planned.changes?.map((each) => [each.path, each]));
  const edits = (planned.writes ?? []).map((file_path) => {
    const [old_string, new_string] = ["-", "+"].map((sign) => sideOf(changes.get(file_path), sign));
    return $.tool.check({ tool: "Edit", input: { file_path, old_string, new_string } });
  });
  verdicts.push(...(await Promise.all(edits)));
  const denied = verdicts.find((verdict) => verdict.decision === "deny");
  if (denied)
    return { decision: "deny", reason: denied.reason ?? "A rule denies one of its files." };
  approvals.set(e.tool_use_id, planned);
  // With no rule or hook about the tool itself, Claude Code would ask in every mode.
  const toolAsks = own.decision === "ask" && (own.rule || own.hook);
  const asks = toolAsks || verdicts.some((verdict) => verdict.decision !== "allow");
  if (!asks) return { decision: "allow" };
  // The dialog of a plugin's tool shows only the arguments.
  for (const line of e.approver ? summary(planned, asked.roots[0]) : []) $.ui.log(line);
  return { decision: "ask", reason: "The files of this call need the person's approval." };
}

function noteOffer(_$, e, next) {
  offers.set(e.agentId, (offers.get(e.agentId) ?? new Set()).add(e.tool));
  return next(e);
}

/** The changed lines of a preview, and their files. */
function summary(planned, root) {
  const name = (path) => (path.startsWith(`${root}/`) ? path.slice(root.length + 1) : path);
  const lines = (planned.changes ?? []).flatMap(({ path, kind, destination, hunks }) => [
    `${name(path)} would be ${destination ? `moved to ${name(destination)}` : kind}`,
    ...hunks.flatMap((hunk) => hunk.lines.filter((line) => line[0] !== " ")),
  ]);
  const more = lines.length - MOST_PROMPT_LINES;
  const shown = [
    ...lines.slice(0, MOST_PROMPT_LINES),
    ...(more > 0 ? [`… ${more} more lines`] : []),
  ];
  return shown.map((line) => line.slice(0, 200).replace(/\p{Cc}/gu, " "));
}

async function runCompanion($, e) {
  const checked = approvals.get(e.tool_use_id);
  approvals.delete(e.tool_use_id);
  if (!checked) return { deny: "The call's files were not checked against the rules." };
  const call = { ...checked.call, ...(await caller($, e, checked.call.tool)) };
  const answer = await link.runTool(io($), { call });
  return answer.ok ? { result: answer.text } : { deny: answer.text };
}

/** After a hook has failed, `next` runs the tool, or gives again what it gave. */
function stepAside($, e, next) {
  link.stepAside(io($), "its plugin does not fit this version of Claude Code");
  return standIns.has(e.tool_use_id) ? { deny: "The edit did not reach the editor." } : next(e);
}

export function register(on) {
  on("session.start", start).catch(stepAside);
  on("tool.run", { tool: "Read" }, read).catch(stepAside);
  on("tool.run", { tool: ["Edit", "Write"] }, write).catch(stepAside);
  on("tool.run", { tool: "NotebookEdit" }, writeNotebook).catch(stepAside);
  on("tool.run", { tool: "Bash" }, shell).catch(stepAside);
  on("tool.call", { tool: "Edit" }, mendMiss).catch(stepAside);
  on("tool.offer", { tool: /^(Edit|Read|mcp__ropewalk__.*)$/, for: "list" }, noteOffer);
  on("tool.check", { tool: /^mcp__ropewalk__/ }, checkCompanion).catch(stepAside);
  on("tool.run", { tool: /^mcp__ropewalk__/ }, runCompanion).catch(stepAside);
}
