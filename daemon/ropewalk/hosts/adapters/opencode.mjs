// Ropewalk under opencode's read, edit, write, apply_patch and bash.
// Only a tool of ours can ask for permission, so ours take the names and definitions of the three
// that write. Hooks wrap the other two.
import { dirname, join, relative, resolve, sep } from "node:path";
import { Link, pageOf } from "./link.mjs";
import { caller, nodeIo } from "./node.mjs";
import { planOnDisk } from "./opencode_disk.mjs";

const TEXT = { type: "string" };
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
  const hooks = { "chat.message": async () => noteUse() };

  if (!directory || !worktree) {
    link.stepAside(io, "its plugin does not fit this version of opencode");
    return hooks;
  }
  const offered = await link.ask(io, "listTools");
  if (!offered) return hooks;
  await link.ask(io, "watch", { roots: [directory] });

  /** Puts paths through opencode's rules, mode and prompt. It throws if they are refused. */
  async function permit(ctx, permission, paths, metadata = {}) {
    const projects = worktree === "/" ? [directory] : [directory, worktree];
    for (const filepath of paths) {
      if (projects.some((folder) => relative(folder, filepath).split(sep)[0] !== "..")) continue;
      const parentDir = dirname(filepath);
      const patterns = [join(parentDir, "*")];
      const about = { patterns, always: patterns, metadata: { filepath, parentDir } };
      await ctx.ask({ permission: "external_directory", ...about });
    }
    const patterns = paths.map((path) => relative(worktree, path));
    if (paths.length) await ctx.ask({ permission, patterns, always: ["*"], metadata });
  }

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
      const planned = preview ?? (await planOnDisk(directory, asked));
      // A refusal shows some of the file, and changes none of it.
      await permit(ctx, planned.ok ? "edit" : "read", absolute(planned.paths), describe(planned));
      if (!planned.ok) return result(planned);
      ctx.abort?.throwIfAborted();
      const answer = preview && (await link.askIfCovered(io, "editFile", asked));
      return result(answer ?? (await planOnDisk(directory, asked, { write: true })));
    },
  });

  const companion = ({ name, description, inputSchema, readOnly }) => ({
    description,
    args: inputSchema.properties,
    async execute(input, ctx) {
      const asked = { ...callOf(ctx, name), arguments: input };
      const planned = await link.ask(io, "callTool", { ...asked, preview: true });
      if (!planned) throw new Error("Ropewalk is not available. Use other tools.");
      await permit(ctx, "read", absolute(planned.paths));
      if (planned.ok && !readOnly)
        await permit(ctx, "edit", absolute(planned.paths), describe(planned));
      const answer = await link.ask(io, "callTool", { ...asked, approved: planned.paths });
      return result(answer ?? { text: "Ropewalk did not answer. Look at the files." });
    },
  });

  const builtIn = new Map();
  // By a call's arguments, what is left to do once it has run.
  const finishing = new WeakMap();
  // By call, for a command that fails or is refused, after which no hook fires.
  const commands = new Map();
  const endCommand = (id) => {
    const end = commands.get(id);
    commands.delete(id);
    return end?.();
  };

  async function beforeRead(call, args) {
    const { filePath: path, offset, limit } = args;
    if (typeof path !== "string") return;
    const seen = await link.ask(io, "readFile", { ...call, path, offset, limit });
    if (seen && !seen.ok) throw new Error(seen.text);
    if (seen?.content !== undefined && offset) args.offset = 1; // the disk may have fewer lines
    finishing.set(args, (out) => {
      if (offset) args.offset = offset;
      if (seen?.content !== undefined) showPage(out, seen);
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
      commands.set(e.callID, await link.beginCommand(io, { ...call, timeout: 3600 }));
    },
    async "tool.execute.after"(e, out) {
      finishing.get(e.args)?.(out);
      const note = await endCommand(e.callID);
      if (note) out.output += `\n${note}`;
    },
    async event({ event }) {
      const part = event.properties?.part;
      if (part?.type === "tool" && part.state.status === "error") await endCommand(part.callID);
    },
  };
}

/** Puts unsaved text in place of the disk's, in the output of opencode's read. */
function showPage(out, seen) {
  const lines = pageOf(seen).map((line) =>
    line.length > MOST_LINE_CHARACTERS ? `${line.slice(0, MOST_LINE_CHARACTERS)}... (cut)` : line,
  );
  const numbered = lines.map((line, index) => `${seen.first + index + 1}: ${line}`).join("\n");
  const rest =
    seen.end < seen.lineCount
      ? `(The file has ${seen.lineCount} lines. Read on with offset=${seen.end + 1}.)`
      : `(The file ends here, after ${seen.lineCount} lines.)`;
  out.output = out.output.replace(/<content>.*\n<\/content>/s, () =>
    ["<content>", numbered, "", rest, "</content>"].join("\n"),
  );
  const display = { text: lines.join("\n"), lineStart: seen.first + 1, lineEnd: seen.end };
  Object.assign(out.metadata.display ?? {}, display, { totalLines: seen.lineCount });
  out.metadata.preview = lines.slice(0, 20).join("\n");
}
