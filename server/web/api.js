// The page is an ordinary REST client. Its addresses are relative, so it works below any path of a proxy.

/** @import { Tools } from "./types.js" */

const TOKEN_KEY = "pincite-token";

/** Fired on `window` when the server wants a token, or another one. */
export const UNAUTHORIZED = "pincite-unauthorized";

/** The token lasts as long as the tab, and is never put in an address. */
export const token = {
  get: () => sessionStorage.getItem(TOKEN_KEY),
  /** @param {string} value */
  set: (value) => sessionStorage.setItem(TOKEN_KEY, value),
  clear: () => sessionStorage.removeItem(TOKEN_KEY),
};

/**
 * The JSON of a GET, or of a POST if there is a body. A failure throws the server's own message.
 * @param {string} path
 * @param {object} [body]
 * @param {AbortSignal} [signal]
 */
export async function request(path, body, signal) {
  const headers = new Headers(body && { "Content-Type": "application/json" });
  if (token.get()) headers.set("Authorization", `Bearer ${token.get()}`);
  const options = { method: body ? "POST" : "GET", body: body && JSON.stringify(body), headers, signal };
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server cannot be reached. Check that pincite is still running.");
  });
  if (response.status === 401) dispatchEvent(new Event(UNAUTHORIZED));
  const json = await response.json().catch(() => undefined);
  signal?.throwIfAborted();
  if (!response.ok || json === undefined) throw new Error(json?.error ?? `The server answered ${response.status}.`);
  return json;
}

/**
 * A tool's data.
 * @template {keyof Tools} Name
 * @param {Name} name
 * @param {object} [args]
 * @param {AbortSignal} [signal]
 * @returns {Promise<Tools[Name]>}
 */
export async function call(name, args = {}, signal) {
  return (await request(`v1/tools/${name}`, args, signal)).data;
}

/**
 * Gives a function whose every signal aborts the one before, so that a slow answer never replaces a newer one.
 * @param {AbortSignal} [parent]
 */
export function latest(parent) {
  let current = new AbortController();
  parent?.addEventListener("abort", () => current.abort());
  return () => {
    current.abort();
    current = new AbortController();
    if (parent?.aborted) current.abort();
    return current.signal;
  };
}

/**
 * Runs `refresh` again and again while the tab can be seen, until the signal aborts.
 * @param {() => Promise<unknown>} refresh
 * @param {number} pauseMs
 * @param {AbortSignal} signal
 */
export function poll(refresh, pauseMs, signal) {
  setTimeout(async () => {
    if (signal.aborted) return;
    if (!document.hidden) await refresh();
    poll(refresh, pauseMs, signal);
  }, pauseMs);
}
