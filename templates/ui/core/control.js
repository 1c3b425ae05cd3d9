// Requests of the control protocol. The page's server passes them to yardd, and streams its lines back.
/** @import {AuditVerdict, Message, Results} from "./protocol.js" */
/** @typedef {Results & {"audit-verify": AuditVerdict}} Operations */

// Storage belongs to one origin, so the pages that guests publish cannot read it.
const TOKEN_KEY = "token";

/** @type {string | null | undefined} When `yard ui` has ended, a guest may get its port, and answer in its place. */
let serverMark;

export class Failure extends Error {
  /**
   * @param {string} code one of the protocol's, or "token" or "server" for the page's own server
   * @param {string} message
   * @param {string} hint
   */
  constructor(code, message, hint) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

/** @type {(error: unknown) => Failure} */
export const asFailure = (error) => (error instanceof Failure ? error : new Failure("failed", String(error), ""));

const serverIsGone = () =>
  new Failure("server", "`yard ui` has ended", "run it again, and open the address that it prints");

/** @type {(request: object, token: string | null, signal?: AbortSignal) => Promise<Response>} */
async function post(request, token, signal) {
  const headers = { Authorization: `Bearer ${token}` };
  const options = { method: "POST", headers, body: JSON.stringify(request), signal: signal ?? null };
  const response = await fetch("/control", { ...options, credentials: "omit" }).catch(() => null);
  if (!response) throw serverIsGone();
  // A refusal has no mark, so its own words are never shown.
  if (response.status === 413) throw new Failure("failed", "the request is longer than 1 MiB", "choose fewer files at a time");
  if (response.status === 401)
    throw new Failure("token", "this page lacks the token of `yard ui`", "open the whole address that it printed");
  const mark = response.headers.get("Yard-Server-Mark");
  serverMark ??= mark;
  if (!mark || mark !== serverMark) throw serverIsGone();
  return response;
}

/**
 * An address that was cut short must not replace the right token.
 * @type {(token: string) => Promise<void>}
 */
export async function offerToken(token) {
  const response = await post({ op: "approvals" }, token).catch(() => null);
  if (response) localStorage.setItem(TOKEN_KEY, token);
}

/**
 * Gives each line of the answer, and throws at an error.
 * @param {object} request
 * @param {AbortSignal} [signal]
 * @returns {AsyncGenerator<Message>}
 */
export async function* stream(request, signal) {
  const response = await post(request, localStorage.getItem(TOKEN_KEY), signal);
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  while (reader) {
    const { done, value } = await reader.read().catch(() => Promise.reject(serverIsGone()));
    if (done) return;
    const lines = value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      /** @type {Message} */
      const message = JSON.parse(line);
      if (message.type === "error") throw new Failure(message.code, message.message, message.hint);
      yield message;
    }
  }
}

/**
 * @template {keyof Operations} Name
 * @param {Name} op
 * @param {object} [fields]
 * @param {(message: Message) => void} [hear] gets the lines that come before the result
 * @returns {Promise<Operations[Name]>}
 */
export async function call(op, fields, hear) {
  for await (const message of stream({ op, ...fields })) {
    if (message.type === "result") return /** @type {Operations[Name]} */ (message.result);
    hear?.(message);
  }
  throw new Failure("failed", "yardd went away before it answered", "try again; VMs and their data are not affected");
}
