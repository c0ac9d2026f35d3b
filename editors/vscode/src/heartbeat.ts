import { roundTrip } from "./buffers/catch-up";

const beatMs = 1000;
/** Counted in beats, since the clock also runs while this process or the machine is suspended. */
const mostMissed = { alone: 30, besidePeer: 2 };

/**
 * Calls back once, when the window has stopped answering. A remote extension outlives a window that
 * crashed, lost its network or was closed in a hurry by hours, and is told nothing.
 */
export class Heartbeat {
  private missed = 0;
  private patience = mostMissed.alone;
  private readonly timer = setInterval(() => this.beat(), beatMs);

  constructor(private readonly lost: () => void) {}

  dispose(): void {
    clearInterval(this.timer);
  }

  /** Another window has opened. If ours stays silent, that is probably its successor. */
  notePeer(): void {
    this.patience = mostMissed.besidePeer;
  }

  private beat(): void {
    if (this.missed++ === 0) void roundTrip().then(() => this.answered());
    if (this.missed <= this.patience) return;
    this.dispose();
    this.lost();
  }

  private answered(): void {
    this.missed = 0;
    this.patience = mostMissed.alone;
  }
}
