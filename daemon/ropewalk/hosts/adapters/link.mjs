// What the adapters share: asking the daemon, and getting out of the way when it cannot answer.
// Claude Code runs this without Node, so each adapter brings its own way to reach the outside.

// `ropewalk install` fills these in. The home is empty unless it was set then.
const PROGRAM = "@ROPEWALK_PROGRAM@";
const HOME = "@ROPEWALK_HOME@";

// The daemon begins no change after its time, and we wait on for one that it has begun. So a slow
// daemon and the host's own tool do not both make an edit.
const DAEMON_MS = 7000;
const GRACE_MS = 3000;
// A companion may cover a whole project, and the host has no tool to run in its place.
const COMPANION_MS = 60_000;
const PROBE_MS = 250;
const START_MS = 20_000;
const BETWEEN_STARTS_MS = 30_000;
const LEFT_OUT = "(Errors in other files are left out, as the host's rules may hide those.)";
const NO_COMPANIONS = "Ropewalk is not available. Use other tools.";

/**
 * One host process's way to the daemon. Each method takes `io`:
 *   post(socket, path, body, milliseconds) gives { status, text }
 *   run(command, env, milliseconds) gives { exitCode, stdout, stderr }
 *   home() gives ROPEWALK_HOME
 *   tell(text) shows a line to the person
 *   mayRead(path), if a rule can keep a file from this call, tells whether the model may see it
 */
export class Link {
  #socket;
  #startFailedAt = 0;
  #isSilent = false;
  #told = new Set();

  /** The daemon's answer; undefined if there is none, and then the person has been told why. */
  async ask(io, method, params = {}) {
    try {
      const { status, text } = await this.#deliver(io, method, params);
      if (status !== 200) throw new Error(`${status} ${text.slice(0, 200)}`);
      return await withoutHidden(io, JSON.parse(text));
    } catch (error) {
      this.stepAside(io, this.#isSilent ? "its daemon does not answer" : error);
    }
  }

  /** As `ask`, but also undefined for a file that Ropewalk leaves to the host. */
  async askIfCovered(io, method, params) {
    const answer = await this.ask(io, method, params);
    return answer?.code === "not_covered" ? undefined : answer;
  }

  /**
   * Previews a companion's call, without the files that `hiddenAmong(paths)` finds the model may
   * not read. Once the host has let the rest through, pass the preview to `runTool`.
   */
  async previewTool(io, call, hiddenAmong) {
    const checked = new Set();
    for (let hidden = []; ; ) {
      const planned = await this.ask(io, "callTool", { ...call, hidden, preview: true });
      if (!planned) return { ok: false, isDown: true, text: NO_COMPANIONS };
      const { paths = [], writes } = planned;
      const found = await hiddenAmong(paths.filter((path) => !checked.has(path)));
      if (!found.length)
        return { ...planned, paths, call: { ...call, hidden, approved: paths, writes } };
      for (const path of paths) checked.add(path);
      hidden = hidden.concat(found);
    }
  }

  /** Runs a previewed call, on no other files than the preview's. */
  async runTool(io, preview) {
    const answer = await this.ask(io, "callTool", preview.call);
    return answer ?? { ok: false, text: "Ropewalk did not answer. Look at the files first." };
  }

  /**
   * Runs the host's own `write` of a file under our lock, and journals it. Gives its `out`, and a
   * `note` with the changed lines; or a `refusal`, and then it has not run.
   */
  async underLease(io, call, path, write) {
    const answer = await this.askIfCovered(io, "lease", { ...call, paths: [path] });
    if (!answer) return { out: await write() };
    return answer.ok ? this.releaseAfter(io, call, write) : { refusal: answer.text };
  }

  /** As `underLease`, for a call that has its lease. */
  async releaseAfter(io, call, write) {
    const done = {};
    try {
      done.out = await write();
    } finally {
      done.note = (await this.ask(io, "release", call))?.text;
    }
    return done;
  }

  /** Starts recording a shell command. Gives the function that ends it, with a note for the model. */
  async beginCommand(io, call) {
    const params = { ...call, wait: DAEMON_MS / 1000 };
    const begun = await this.ask(io, "beginCommand", params);
    if (begun && !begun.ok) this.tellOnce(io, begun.code, begun.text);
    return async ({ ran = true } = {}) =>
      (begun && (await this.ask(io, "endCommand", { ...params, ran }))?.text) || "";
  }

  /** Tells the person, once, that the host's tools are on their own. */
  stepAside(io, cause) {
    const why = String(cause?.message ?? cause)
      .replace(/\s+/g, " ")
      .replace(/[. ]+$/, "");
    const effect = "Tools run as usual, but without unsaved text or the journal";
    this.tellOnce(io, "aside", `Ropewalk stepped aside: ${why}. ${effect}. See ropewalk doctor.`);
  }

  /** Shows a line to the person, unless one on that topic has been shown. */
  tellOnce(io, topic, text) {
    if (this.#told.has(topic)) return;
    this.#told.add(topic);
    io.tell(text.replace(/\p{Cc}/gu, " "));
  }

  async #deliver(io, method, params) {
    const known = this.#started(io);
    const { socket, umask } = await known;
    try {
      return await this.#post(io, socket, method, { ...params, umask });
    } catch (error) {
      if (this.#isSilent) throw error;
    }
    if (this.#socket === known) this.#socket = undefined; // parallel calls share one start
    const restarted = await this.#started(io);
    if (restarted.hadDied) this.tellOnce(io, "died", "Ropewalk's daemon died, and was restarted.");
    return this.#post(io, restarted.socket, method, { ...params, umask, retry: true });
  }

  async #post(io, socket, method, params) {
    // After one long wait, a call waits no more until the daemon is prompt again.
    if (this.#isSilent) await this.#timed(io, socket, "status", {}, PROBE_MS);
    const allowed = method === "callTool" ? COMPANION_MS : DAEMON_MS;
    const expiresAt = Date.now() + allowed;
    return this.#timed(io, socket, method, { ...params, expiresAt }, allowed + GRACE_MS);
  }

  async #timed(io, socket, method, params, limit) {
    const began = Date.now();
    try {
      const reply = await io.post(socket, `/ropewalk/${method}`, JSON.stringify(params), limit);
      this.#isSilent = false;
      return reply;
    } catch (error) {
      this.#isSilent = Date.now() - began > limit * 0.9;
      throw error;
    }
  }

  #started(io) {
    this.#socket ??= this.#start(io);
    return this.#socket;
  }

  async #start(io) {
    const home = (await io.home()) || HOME;
    const mayTry = Date.now() - this.#startFailedAt > BETWEEN_STARTS_MS;
    try {
      if (!mayTry) throw new Error("its daemon cannot be started");
      const env = home ? { ROPEWALK_HOME: home } : {};
      const done = await io.run([PROGRAM, "start", "--json"], env, START_MS);
      if (done.exitCode !== 0) throw new Error(done.stderr.trim().split("\n").pop());
      return JSON.parse(done.stdout);
    } catch (error) {
      if (mayTry) this.#startFailedAt = Date.now();
      this.#socket = undefined;
      throw error;
    }
  }
}

/** An answer less the lines that tell of errors in files which the model may not read. */
async function withoutHidden(io, answer) {
  const about = Object.entries((io.mayRead && (answer?.linesAbout ?? answer?.lines_about)) ?? {});
  const hidden = new Set();
  for (const [path, lines] of about) {
    // The call has landed, so a failure here must not pass for the daemon's.
    if (!(await io.mayRead(path).catch(() => false))) for (const line of lines) hidden.add(line);
  }
  if (!hidden.size) return answer;
  const shown = answer.text.split("\n").filter((line) => !hidden.has(line));
  return { ...answer, text: [...shown, LEFT_OUT].join("\n") };
}

/** The text on one side of a change's hunks: `-` for before, `+` for after. */
export function sideOf(change, sign) {
  const lines = change?.hunks.flatMap((hunk) => hunk.lines) ?? [];
  return lines
    .filter((line) => line[0] === " " || line[0] === sign)
    .map((line) => line.slice(1))
    .join("\n");
}
