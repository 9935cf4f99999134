// Nexus for OpenCode. It carries events to the daemon and text back; the daemon decides what is said.
// No hook here ever throws: OpenCode would end the run, or report a finished edit as failed.

import { execFile } from "node:child_process";
import { createHmac, randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { connect } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";

const NEXUS = "nexus";
const DEADLINE_MS = 2000;
const RESTART_PAUSE_MS = 5000;
const WRITING_TOOLS = new Set(["edit", "write", "multiedit", "apply_patch", "bash"]);

/**
 * @typedef {{ sessionID: string }} InSession
 * @typedef {{ head: string, body: string }} Reply
 * @typedef {{ filePath?: string, movePath?: string }} Written
 * @typedef {{ session: string, agent?: string, title?: string, input_tokens?: number, input_limit?: number }} Caller
 * @typedef {{ input: number, output: number, cache: { read: number, write: number } }} Tokens
 * @typedef {{ id: string, parentID?: string, sessionID?: string, title?: string, agent?: string, modelID?: string, tokens?: Tokens }} Info
 * @typedef {"session-start" | "subagent-start" | "turn" | "post-edit" | "compacted"} Moment
 */

/** @returns {string} */
function stateFolder() {
  const { NEXUS_HOME, XDG_STATE_HOME } = process.env;
  if (NEXUS_HOME) return NEXUS_HOME;
  if (process.platform === "darwin") return join(homedir(), "Library/Application Support/nexus");
  return join(XDG_STATE_HOME?.startsWith("/") ? XDG_STATE_HOME : join(homedir(), ".local/state"), "nexus");
}

/**
 * Sends one request and reads its reply.
 * @param {import("node:net").Socket} socket
 * @param {string} head
 * @param {string} body
 * @returns {Promise<Reply>}
 */
function exchange(socket, head, body) {
  return new Promise((resolve, reject) => {
    let received = Buffer.alloc(0);
    socket.removeAllListeners("data").on("error", reject);
    socket.on("close", () => reject(new Error("the daemon hung up")));
    socket.on("data", (chunk) => {
      received = Buffer.concat([received, chunk]);
      const start = received.indexOf("\r\n\r\n") + 4;
      const head = received.toString("latin1", 0, start);
      const length = Number(/^content-length: (\d+)/im.exec(head)?.[1] ?? 0);
      if (start > 3 && received.length >= start + length) resolve({ head, body: received.toString("utf8", start) });
    });
    socket.write(`${head}\r\ncontent-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  });
}

/**
 * A bare socket, so that no proxy setting applies, and so that the token goes down the very
 * connection whose other end has proved that it knows it.
 * @param {string} route
 * @param {object} payload
 * @returns {Promise<Reply>}
 */
async function post(route, payload) {
  const { url, token } = JSON.parse(await readFile(join(stateFolder(), "daemon.json"), "utf8"));
  const { host, port } = new URL(url);
  const socket = connect({ host: "127.0.0.1", port: Number(port), noDelay: true });
  const deadline = setTimeout(() => socket.destroy(), DEADLINE_MS);
  try {
    const challenge = randomUUID();
    const health = await exchange(socket, `GET /health?challenge=${challenge} HTTP/1.1\r\nhost: ${host}`, "");
    const proof = createHmac("sha256", token).update(challenge).digest("hex");
    if (!health.head.includes(`nexus-proof: ${proof}`)) throw new Error("another program has the daemon's port");
    const headers = `host: ${host}\r\nauthorization: Bearer ${token}\r\ncontent-type: application/json`;
    return await exchange(socket, `POST ${route} HTTP/1.1\r\n${headers}`, JSON.stringify(payload));
  } finally {
    clearTimeout(deadline);
    socket.destroy();
  }
}

/** @type {{ at: number, done: Promise<unknown> }} */
let lastStart = { at: 0, done: Promise.resolve() };

/**
 * Starts the daemon, or replaces an older one. Returns false if that was tried a moment ago.
 * @returns {boolean}
 */
function startDaemon() {
  if (Date.now() - lastStart.at < RESTART_PAUSE_MS) return false;
  const done = new Promise((resolve) => execFile(NEXUS, ["daemon", "start"], { timeout: DEADLINE_MS }, resolve));
  lastStart = { at: Date.now(), done };
  return true;
}

/**
 * @param {string} route
 * @param {object} payload
 * @returns {Promise<{ text?: string, system?: string }>} The answer, or nothing if there is none.
 */
async function ask(route, payload) {
  const attempt = () => lastStart.done.then(() => post(route, payload));
  try {
    const reply = await attempt().catch((error) => (startDaemon() ? attempt() : Promise.reject(error)));
    return reply.head.startsWith("HTTP/1.1 200") ? JSON.parse(reply.body) : {};
  } catch {
    return {};
  }
}

/** @param {{ directory: string, worktree: string }} context */
async function server({ directory, worktree }) {
  // A user's copy and a project's copy are both loaded, and the daemon answers one of them.
  const source = import.meta.url;
  /** @type {Set<string>} */
  const subagents = new Set();
  /** @type {Set<string>} */
  const compacting = new Set();
  /** @type {Map<string, Caller>} What the host has said of each session, for its checkpoints. */
  const callers = new Map();
  /** @type {Map<string, number>} By model. */
  const inputLimits = new Map();
  /** @type {Set<string>} Sessions that end when they fall idle. */
  const children = new Set();
  /** @type {Set<string>} Sessions that have had a prompt, and end with the host at the latest. */
  const open = new Set();
  startDaemon();

  /**
   * @param {string} session
   * @param {Partial<Caller>} facts
   */
  const learn = (session, facts) => callers.set(session, { ...callers.get(session), ...facts, session });

  /**
   * @param {Moment} moment
   * @param {string} sessionID
   * @param {string[]} [files]
   * @returns {Promise<string>}
   */
  async function advice(moment, sessionID, files) {
    return (await ask("/hook", { moment, directory, session: sessionID, files, source })).text ?? "";
  }

  /** @param {string} session */
  async function close(session) {
    if (open.delete(session)) await ask(`/sessions/close?${new URLSearchParams({ repo: directory, session })}`, {});
  }

  return {
    async dispose() {
      await Promise.all([...open].map(close));
    },

    /**
     * For `nexus checkpoint add`, which would otherwise take the id of whichever host started this one.
     * @param {Partial<InSession>} input
     * @param {{ env: Record<string, string> }} output
     */
    async "shell.env"({ sessionID }, { env }) {
      if (sessionID) env.NEXUS_SESSION_ID = sessionID;
    },

    /** @param {{ event: { type: string, properties?: { sessionID?: string, info?: Info } } }} input */
    async event({ event: { type, properties: { sessionID = "", info } = {} } }) {
      if (type === "session.created" && info?.parentID) [subagents, children].forEach((set) => set.add(info.id));
      if (type.startsWith("session.") && info?.title) learn(info.id, { title: info.title });
      if (type === "message.updated" && info?.sessionID && info.tokens) {
        const { input, output, cache } = info.tokens;
        const used = output > 0 && { input_tokens: input + cache.read + cache.write };
        learn(info.sessionID, { agent: info.agent, input_limit: inputLimits.get(info.modelID ?? ""), ...used });
      }
      if (type === "session.deleted" && info) await close(info.id);
      if (type !== "session.idle") return;
      compacting.delete(sessionID);
      if (children.has(sessionID)) await close(sessionID);
    },

    /**
     * @param {InSession & { tool: string }} input
     * @param {{ args?: { done?: string, next?: string } }} output
     */
    async "tool.execute.before"({ tool, sessionID }, { args }) {
      if (tool !== "nexus_checkpoint") return;
      const caller = callers.get(sessionID) ?? { session: sessionID };
      await ask("/checkpoints/announcements", { done: args?.done, next: args?.next, caller });
    },

    /**
     * @param {InSession} input
     * @param {{ message: { id: string }, parts: object[] }} output
     */
    async "chat.message"({ sessionID }, { message, parts }) {
      open.add(sessionID);
      const text = await advice(subagents.delete(sessionID) ? "subagent-start" : "turn", sessionID);
      // Parts are sorted by id, and this one follows the prompt.
      const id = `prt_z${randomUUID().replaceAll("-", "").slice(0, 25)}`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text });
    },

    /**
     * @param {InSession & { tool: string, args?: Written }} input
     * @param {{ output: string, metadata?: { files?: Written[] } }} output
     */
    async "tool.execute.after"({ tool, sessionID, args }, output) {
      if (!WRITING_TOOLS.has(tool)) return;
      const written = [args, output.metadata?.files].flat().flatMap((file) => [file?.filePath, file?.movePath]);
      const text = await advice("post-edit", sessionID, written.filter((path) => typeof path === "string"));
      if (text) output.output += `\n\n${text}`;
    },

    /** @param {InSession} input */
    async "experimental.session.compacting"({ sessionID }) {
      compacting.add(sessionID);
    },

    /**
     * Only what is in the summary itself is sure to be in the next request.
     * @param {InSession} input
     * @param {{ text: string }} output
     */
    async "experimental.text.complete"({ sessionID }, output) {
      const text = compacting.delete(sessionID) && (await advice("compacted", sessionID));
      if (text) output.text += `\n\n${text}`;
    },

    /**
     * @param {Partial<InSession> & { model?: { id: string, limit?: { input?: number, context: number } } }} input
     * @param {{ system: string[] }} output
     */
    async "experimental.chat.system.transform"({ sessionID, model }, { system }) {
      if (model?.limit) inputLimits.set(model.id, model.limit.input ?? model.limit.context);
      const prompt = { system: system[0], directory, worktree, has_session: Boolean(sessionID) };
      const rewritten = (await ask("/instructions/rewrite", prompt)).system;
      if (rewritten) system[0] = rewritten;
    },
  };
}

export default { id: "nexus", server };
