/** The daemon's additions to LSP, as docs/lsp.md describes them. */

import {
  type ApplyWorkspaceEditParams,
  NotificationType,
  RequestType,
} from "vscode-languageclient/node";

export const initializationOptions = {
  ropewalk: { protocol: 1, role: "plugin" },
  documentSymbols: false,
};

export interface BufferState {
  dirty: boolean;
  readOnly: boolean;
  canSave: boolean;
  lossy: boolean;
  restorable: boolean;
  encoding: string;
  bom: boolean;
}

export interface GuardedEdit extends ApplyWorkspaceEditParams {
  ropewalk?: { expiresAt: number; oldTexts: string[] };
}

export interface SaveOrder {
  uri: string;
  version: number;
  expiresAt: number;
}

/** Lines count from 0 and exclude the end, so the two are equal for a deletion. */
export interface Hunk {
  id: string;
  startLine: number;
  endLine: number;
  before: string;
  agent: string;
  sessions: Run[];
  time: number;
  changedBy: string | null;
  /** The shell commands that made it. */
  commands?: string[];
}

/** All that one agent did in one session. */
export interface Run {
  id: string;
  agent: string;
}

export interface ChangedFile {
  uri: string;
  kind: "changed" | "created" | "deleted" | "moved";
  movedFrom: string | null;
  version: number | null;
  sessions: Run[];
  hunks: Hunk[];
  through: number;
  commands?: string[];
}

/** A file with a history that cannot be read now. */
export interface SkippedFile {
  uri: string;
  reason: string;
}

export interface DiskChange {
  uri: string;
  outcome: "merged" | "conflict" | "gone" | "resolved";
  text: string;
}

export interface ReviewTarget {
  uri?: string;
  hunk?: string;
  session?: string;
  folders?: string[];
  through?: number;
}

/** What to do about a conflict. */
export interface Insistence {
  force?: boolean;
  rest?: boolean;
}

export interface Outcome {
  ok: boolean;
  text: string;
  summary?: string;
  code?: string;
  operation?: number;
  conflicts?: string[];
  canForce?: boolean;
  hasRest?: boolean;
}

export const bufferState = new NotificationType<{ uri: string; state: BufferState; base?: string }>(
  "ropewalk/bufferState",
);
export const ready = new NotificationType<object>("ropewalk/ready");
export const windowLost = new NotificationType<object>("ropewalk/windowLost");
export const peerReady = new NotificationType<object>("ropewalk/peerReady");
export const sync = new RequestType<{ uri: string }, void, void>("ropewalk/sync");
export const save = new RequestType<SaveOrder, void, void>("ropewalk/save");
export const reload = new RequestType<{ uri: string }, void, void>("ropewalk/reload");
export const follow = new RequestType<{ uri: string; newUri: string | null }, void, void>(
  "ropewalk/follow",
);

export const willSave = new RequestType<{ uri: string }, { holdsDisk: boolean | null }, void>(
  "ropewalk/willSave",
);
export const diskChanged = new NotificationType<DiskChange>("ropewalk/diskChanged");
export const offerDraft = new NotificationType<{ uri: string }>("ropewalk/offerDraft");
export const offerSave = new NotificationType<{ uri: string }>("ropewalk/offerSave");

export const changesUpdated = new NotificationType<{ uris: string[] }>("ropewalk/changesUpdated");
export const changes = new RequestType<
  { uris: string[]; folders: string[] },
  { files: ChangedFile[]; skipped: SkippedFile[] },
  void
>("ropewalk/changes");
export const original = new RequestType<{ uri: string }, { text: string | null }, void>(
  "ropewalk/original",
);
export const keep = new RequestType<ReviewTarget, Outcome, void>("ropewalk/keep");
export const revert = new RequestType<ReviewTarget & Insistence, Outcome, void>("ropewalk/revert");
export const unrevert = new RequestType<{ operation: number } & Insistence, Outcome, void>(
  "ropewalk/unrevert",
);
