import { inert } from "../inert";
import type { Hunk } from "../protocol";

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Lines added and removed, such as `+3 −1`. */
export function sizeOf(hunks: Hunk[]): string {
  let added = 0;
  let removed = 0;
  for (const { startLine, endLine, before } of hunks) {
    added += endLine - startLine;
    removed += before.match(/\n|[^\n]$/g)?.length ?? 0;
  }
  return [added && `+${added}`, removed && `−${removed}`].filter(Boolean).join(" ");
}

/** An ending for a label, if shell commands made the change. */
export function byCommands({ commands = [] }: { commands?: string[] }, most = 60): string {
  return commands.length > 0
    ? ` · ${inert(commands.map((each) => `$ ${each}`).join(" "), most)}`
    : "";
}

/** An ending for a hunk's label, if someone else has changed its lines. */
export function changedSince({ changedBy }: Hunk): string {
  return changedBy ? `, changed since by ${inert(changedBy)}` : "";
}

export function timeOf({ time }: Hunk): string {
  return new Date(time * 1000).toLocaleString();
}
