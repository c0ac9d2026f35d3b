// Ropewalk under opencode's read, edit, write, apply_patch and bash.
// Only a tool of ours can ask for permission, so ours take the names and definitions of the three
// that write. Hooks wrap the other two.
import { existsSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { Link } from "./link.mjs";
import { caller, nodeIo } from "./node.mjs";
import { planOnDisk } from "./opencode_disk.mjs";

const TEXT = { type: "string" };
const DENIED = /specified a rule/;
const MISFIT = "its plugin does not fit this version of opencode";
const NEVER_SAVED =
  "The file is only in an editor, unsaved. search and edit reach it, but not read.";
const MOST_LINE_CHARACTERS = 2000;
// For each tool, its arguments in case opencode's definition cannot be had, and what they ask for.
const WRITERS = {
  edit: {
    args: { filePath: TEXT, oldString: TEXT, newString: TEXT },
    change: (a) => ({
      path: a.filePath,
      edits: [{ old: a.oldString, new: a.newString, all: a.replaceAll === true }],
    }),
  },
  write: {
    args: { filePath: TEXT, content: TEXT },
    change: (a) => ({ path: a.filePath, content: a.content }),
  },
  apply_patch: { args: { patchText: TEXT }, change: (a) => ({ patch: a.patchText }) },
};

export async function Ropewalk({ client, directory, worktree }) {
  const link = new Link();
  const io = nodeIo((message) => {
    if (!process.stderr.isTTY || process.argv.includes("run")) console.error(message);
    // While plugins load, opencode has no screen yet, and answers no request.
    const body = { message, variant: "warning", duration: 15_000 };
    void used.then(() => client.tui.showToast({ body })).catch(() => {});
  });
  const { promise: used, resolve: noteUse } = Promise.withResolvers();
  const callOf = ({ sessionID, callID }, tool) =>
    caller("opencode", sessionID, directory, callID ?? crypto.randomUUID(), tool);
  // What the person has switched on that only opencode's own tools can run.
  let skipped = [];
  const hooks = {
    "chat.message": async () => noteUse(),
    config: async (config) => {
      skipped = ["formatter", "lsp"].filter((setting) => config[setting]);
    },
  };

  if (!directory || !worktree) {
    link.stepAside(io, MISFIT);
    return hooks;
  }
  const offered = await link.ask(io, "listTools");
  if (!offered) return hooks;
  await link.ask(io, "watch", { roots: [directory] });

  /** Throws unless opencode's rules, mode and prompt allow a request. */
  function ask(ctx, request) {
    const asking = ctx.ask?.(request);
    if (typeof asking?.then === "function") return asking;
    // The tool that ours replaced is out of reach, and nothing may get past the rules.
    const text = `Ropewalk cannot edit: ${MISFIT}. Run ropewalk uninstall opencode.`;
    link.tellOnce(io, "misfit", text);
    throw new Error(text);
  }

  /** Puts paths through opencode's rules, mode and prompt. It throws if they are refused. */
  async function permit(ctx, permission, paths, metadata = {}) {
    const projects = worktree === "/" ? [directory] : [directory, worktree];
    for (const filepath of paths) {
      if (projects.some((folder) => relative(folder, filepath).split(sep)[0] !== "..")) continue;
      const parentDir = dirname(filepath);
      const patterns = [join(parentDir, "*")];
      const about = { patterns, always: patterns, metadata: { filepath, parentDir } };
      await ask(ctx, { permission: "external_directory", ...about });
    }
    const patterns = paths.map((path) => relative(worktree, path));
    if (paths.length) await ask(ctx, { permission, patterns, always: ["*"], metadata });
  }

  /** The paths that a rule denies reading. opencode tells only whether there is one among them. */
  async function hiddenAmong(ctx, paths) {
    try {
      await permit(ctx, "read", paths);
      return [];
    } catch (error) {
      if (!DENIED.test(error.message)) throw error;
    }
    if (paths.length === 1) return paths;
    const half = paths.length >> 1;
    const first = await hiddenAmong(ctx, paths.slice(0, half));
    return first.concat(await hiddenAmong(ctx, paths.slice(half)));
  }

  /** An answer shows lines of files, which a rule may keep from the model. */
  function mayRead(ctx, paths) {
    const patterns = paths.map((path) => relative(worktree, path));
    return ask(ctx, { permission: "read", patterns, always: ["*"], metadata: {} }).then(
      () => true,
      () => false,
    );
  }

  // The files that the model has read or changed. Outside a tool's call, no rule can be asked.
  const shown = new Set();
  const ioOfRead = { ...io, mayRead: async (path) => shown.has(path) };
  const ioOfCall = (ctx) => ({
    ...io,
    mayRead: async (path) => shown.has(path) || mayRead(ctx, [path]),
  });

  /** What opencode draws a prompt or a result from. */
  function describe({ changes = [] }) {
    const files = changes.map(({ path, kind, destination, diff, hunks }) => {
      const signs = hunks.flatMap((hunk) => hunk.lines.map((line) => line[0]));
      return {
        file: path,
        filePath: path,
        relativePath: relative(worktree, destination ?? path),
        movePath: destination ?? undefined,
        type: { created: "add", deleted: "delete", moved: "move" }[kind] ?? "update",
        patch: diff,
        additions: signs.filter((sign) => sign === "+").length,
        deletions: signs.filter((sign) => sign === "-").length,
      };
    });
    const filepath =
      files.length > 1 ? files.map((f) => f.relativePath).join(", ") : files[0]?.file;
    const diff = files.map((file) => file.patch).join("");
    const exists = files[0]?.type !== "add";
    // opencode stores this as JSON, and refuses `undefined` in it.
    return JSON.parse(
      JSON.stringify({ filepath, diff, files, filediff: files[0], exists, diagnostics: {} }),
    );
  }

  function result(answer) {
    if (!answer.ok) throw new Error(answer.text);
    const metadata = describe(answer);
    return { title: metadata.files[0]?.relativePath ?? "", output: answer.text, metadata };
  }

  const absolute = (paths = []) => paths.map((path) => resolve(directory, path));

  const writer = (name, { args, change }) => ({
    description: `Change files with ${Object.keys(args).join(", ")}.`,
    args,
    async execute(input, ctx) {
      const missing = Object.keys(args).filter((key) => typeof input[key] !== "string");
      if (missing.length) throw new Error(`${name} needs ${missing.join(" and ")}, as text.`);
      const asked = { ...callOf(ctx, name), ...change(input) };
      const preview = await link.askIfCovered(io, "editFile", { ...asked, preview: true });
      const planned = preview ?? planOnDisk(directory, asked);
      // A refusal shows some of the file, and changes none of it.
      await permit(ctx, planned.ok ? "edit" : "read", absolute(planned.paths), describe(planned));
      if (!planned.ok) return result(planned);
      const existing = planned.changes?.filter(({ kind }) => kind !== "created") ?? [];
      const mayShow =
        preview &&
        (await mayRead(
          ctx,
          existing.map(({ path }) => path),
        ));
      for (const { path } of (mayShow && planned.changes) || []) shown.add(path);
      ctx.abort?.throwIfAborted();
      const answer = preview && (await link.askIfCovered(ioOfCall(ctx), "editFile", asked));
      if (skipped.length) link.tellOnce(io, "skipped", skippedNotice(skipped));
      if (!answer) return result(planOnDisk(directory, asked, { write: true }));
      const terse = answer.ok ? "The change was made." : "The change failed. Nothing was changed.";
      return result(mayShow ? answer : { ...answer, text: terse });
    },
  });

  const companion = ({ name, description, inputSchema }) => ({
    description,
    args: inputSchema.properties,
    async execute(input, ctx) {
      const asked = { ...callOf(ctx, name), arguments: input };
      await ask(ctx, { permission: name, patterns: ["*"], always: ["*"], metadata: {} });
      const planned = await link.previewTool(io, asked, (paths) => hiddenAmong(ctx, paths));
      if (planned.isDown) return result(planned);
      if (planned.writes) await permit(ctx, "edit", planned.writes, describe(planned));
      ctx.abort?.throwIfAborted();
      return result(await link.runTool(ioOfCall(ctx), planned));
    },
  });

  const builtIn = new Map();
  // By a call's arguments, what is left to do once it has run.
  const finishing = new WeakMap();
  // By call, each shell command: its `call`, and once it runs, the function to `end` its recording.
  const commands = new Map();
  const endCommand = (id) => {
    const command = commands.get(id);
    commands.delete(id);
    return command?.end?.();
  };

  async function beforeRead(call, args) {
    const { filePath: path, offset, limit } = args;
    if (typeof path !== "string") return;
    const asked = { ...call, path, offset, limit };
    // Unsaved text counts as seen only once opencode's read has passed its rules and its prompt.
    const first = await link.ask(ioOfRead, "readFile", { ...asked, preview: true });
    if (first && !first.ok) throw new Error(first.text);
    if (first?.lines && !existsSync(resolve(directory, path))) throw new Error(NEVER_SAVED);
    if (first?.lines && offset) args.offset = 1; // the disk may have fewer lines
    finishing.set(args, async (out) => {
      if (offset) args.offset = offset;
      shown.add(resolve(directory, path));
      const seen = first?.lines ? await link.ask(ioOfRead, "readFile", asked) : first;
      if (seen?.lines) showPage(out, seen);
      if (seen?.text) out.output += `\n${seen.text}`;
    });
  }

  return {
    ...hooks,
    tool: Object.fromEntries([
      ...Object.entries(WRITERS).map(([name, each]) => [name, writer(name, each)]),
      ...offered.map((tool) => [tool.name, companion(tool)]),
    ]),
    // It fires for a built-in tool first, and then for ours of the same name.
    async "tool.definition"({ toolID }, definition) {
      const tool = offered.find(({ name }) => name === toolID);
      if (tool) definition.jsonSchema = tool.inputSchema;
      if (!Object.hasOwn(WRITERS, toolID)) return;
      if (!builtIn.has(toolID)) builtIn.set(toolID, { ...definition });
      Object.assign(definition, builtIn.get(toolID));
    },
    async "tool.execute.before"(e, { args }) {
      if (e.tool === "read") await beforeRead(callOf(e, "read"), args);
      if (e.tool !== "bash" || typeof args.command !== "string") return;
      const cwd = resolve(directory, args.workdir ?? ".");
      const call = { ...callOf(e, "bash"), command: args.command, cwd, pid: process.pid };
      const timeout = Math.max(args.timeout / 1000 || 0, 3600) + 60;
      commands.set(e.callID, { call: { ...call, timeout } });
    },
    // It fires after the prompt, during which the person may change files too.
    async "shell.env"({ callID }) {
      const command = commands.get(callID);
      if (command) command.end = await link.beginCommand(io, command.call);
    },
    async "tool.execute.after"(e, out) {
      await finishing.get(e.args)?.(out);
      if (commands.has(e.callID) && !commands.get(e.callID).end) link.stepAside(io, MISFIT);
      const note = await endCommand(e.callID);
      if (note) out.output += `\n${note}`;
    },
    // No hook fires after a command that is refused or interrupted.
    async event({ event }) {
      const part = event.properties?.part;
      if (part?.type === "tool" && part.state?.status === "error") await endCommand(part.callID);
    },
  };
}

function skippedNotice(settings) {
  return `Ropewalk makes opencode's edits, so its ${settings.join(" and ")} will not run after them.`;
}

/** Puts unsaved text in place of the disk's, in the output of opencode's read. */
function showPage(out, seen) {
  const end = seen.first + seen.lines.length;
  const lines = seen.lines.map((line) =>
    line.length > MOST_LINE_CHARACTERS ? `${line.slice(0, MOST_LINE_CHARACTERS)}... (cut)` : line,
  );
  const numbered = lines.map((line, index) => `${seen.first + index + 1}: ${line}`).join("\n");
  const rest =
    end < seen.lineCount
      ? `(The file has ${seen.lineCount} lines. Read on with offset=${end + 1}.)`
      : `(The file ends here, after ${seen.lineCount} lines.)`;
  out.output = out.output.replace(/<content>.*\n<\/content>/s, () =>
    ["<content>", numbered, "", rest, "</content>"].join("\n"),
  );
  const display = { text: lines.join("\n"), lineStart: seen.first + 1, lineEnd: end };
  Object.assign(out.metadata.display ?? {}, display, { totalLines: seen.lineCount });
  out.metadata.preview = lines.slice(0, 20).join("\n");
}
