/** A viewer's socket: it draws the frames, acks each one, and reconnects through any replica. */

import { type Cellwright, CellwrightError, LimitError, type Schemas, UnavailableError } from "cellwright";

export type ViewState = Schemas["ViewState"];

export interface View {
  state?: ViewState;
  connected?: boolean;
  painted?: boolean;
  /** How many frames have been drawn. It is reported once they pause. */
  frames?: number;
  /** Why there is nothing more to see. */
  ended?: string;
  sleeping?: boolean;
  problem?: string;
}

export interface Source {
  api: Cellwright;
  sessionId: string;
  /** A link's ticket, or the workspace of a web session. */
  query: { ticket?: string; workspace?: string };
}

const CONTROL = "/v1/sessions/{session_id}/control";
const SLEEPING = "session_sleeping";
const RECONNECT_MS = 1000;
const AT_REST_MS = 300;
const ENDINGS: Record<string, string> = {
  session_closed: "This session has ended.",
  revoked: "This link was revoked.",
  expired: "This link has expired.",
};

export class Connection {
  /** The page's viewport, in its CSS pixels. */
  size = { width: 1, height: 1 };
  #socket?: WebSocket;
  /** The latest that the node sent. */
  state?: ViewState;
  #over = false;
  #frames = 0;
  #resting?: ReturnType<typeof setTimeout>;
  #drawing = Promise.resolve();

  constructor(
    readonly source: Source,
    readonly canvas: HTMLCanvasElement,
    readonly report: (change: View) => void,
  ) {
    this.#open();
  }

  send(message: object): void {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  takeOver = () => this.source.api.post(CONTROL, this.#call);
  handBack = () => this.source.api.delete(CONTROL, this.#call);

  async giveFiles(files: File[]): Promise<void> {
    for (const file of files) {
      const body = new FormData();
      body.set("file", file);
      await this.source.api.send("post", `${CONTROL}/files`, { ...this.#call, body });
    }
    this.send({ type: "files", accept: true });
  }

  close(): void {
    clearTimeout(this.#resting);
    this.#over = true;
    this.#socket?.close();
  }

  get #call() {
    return { session_id: this.source.sessionId, query: this.source.query };
  }

  #open(): void {
    if (this.#over) return;
    const url = this.source.api.urlOf("/v1/sessions/{session_id}/view", this.#call);
    const socket = (this.#socket = new WebSocket(url.replace(/^http/, "ws")));
    socket.binaryType = "arraybuffer";
    socket.onclose = () => void this.#recover();
    socket.onmessage = ({ data }) => {
      if (typeof data === "string") return this.#hear(JSON.parse(data));
      // A hidden tab gets no animation frames, so it stops acking and is sent nothing.
      const ack = () => void requestAnimationFrame(() => socket === this.#socket && this.send({ type: "ack" }));
      this.#drawing = this.#drawing.then(() => this.#draw(data)).then(ack, ack);
    };
  }

  #hear(message: ViewState & { type: string; reason: string; detail: string }): void {
    if (message.type === "state") {
      // A complaint is about who had control when it was made.
      const outdated = message.control !== this.state?.control;
      this.state = message;
      this.report({ state: message, connected: true, sleeping: false, ...(outdated && { problem: undefined }) });
    } else if (message.type === "error") this.report({ problem: message.detail });
    else if (message.reason === SLEEPING) this.report({ sleeping: true, connected: false, state: undefined });
    else if (message.type === "ended") this.#end(ENDINGS[message.reason]!);
  }

  async #draw(frame: ArrayBuffer): Promise<void> {
    const header = new DataView(frame);
    const picture = await createImageBitmap(new Blob([new Uint8Array(frame, 4)], { type: "image/jpeg" }));
    const { canvas } = this;
    if (canvas.width !== picture.width || canvas.height !== picture.height) {
      Object.assign(canvas, { width: picture.width, height: picture.height });
    }
    canvas.getContext("2d")!.drawImage(picture, 0, 0);
    picture.close();
    clearTimeout(this.#resting);
    this.#resting = setTimeout(this.report, AT_REST_MS, { frames: ++this.#frames });
    if (this.size.width === 1) this.report({ painted: true });
    this.size = { width: header.getUint16(0), height: header.getUint16(2) };
  }

  /** A browser is never told why a socket was refused, so a plain request asks. */
  async #recover(): Promise<void> {
    if (this.#over) return;
    this.report({ connected: false });
    try {
      await this.source.api.get(CONTROL, this.#call);
    } catch (error) {
      const sleeping = error instanceof CellwrightError && error.code === SLEEPING;
      const passing = sleeping || error instanceof UnavailableError || error instanceof LimitError;
      this.report({ sleeping });
      if (error instanceof CellwrightError && !passing) return this.#end(ENDINGS[error.code] ?? error.detail);
    }
    setTimeout(() => this.#open(), RECONNECT_MS);
  }

  #end(reason: string): void {
    this.close();
    this.report({ ended: reason, connected: false });
  }
}
