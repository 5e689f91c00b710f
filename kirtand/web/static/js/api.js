// Talking to the box.

const SILENCE_MS = 8000; // the box sends something every 3 s
const UNREACHABLE = "The box cannot be reached. Check its power and this device's Wi-Fi.";

const unsaved = new Map();

/** What this device remembers. If its storage is forbidden or full, things last until the page closes. */
export const memory = {
  get(name) {
    if (unsaved.has(name)) return unsaved.get(name);
    try {
      const stored = JSON.parse(localStorage.getItem(`kirtand.${name}`));
      return stored?.version === 1 ? stored.value : null;
    } catch {
      return null;
    }
  },
  set(name, value) {
    try {
      localStorage.setItem(`kirtand.${name}`, JSON.stringify({ version: 1, value }));
      unsaved.delete(name);
    } catch {
      unsaved.set(name, value);
    }
  },
};

// The QR code of `kirtand pair` carries the PIN after the #, which must not stay in sight.
function takePinFromAddress() {
  const pin = /^#pin=(\d+)$/.exec(location.hash)?.[1];
  if (!pin) return false;
  memory.set("pin", pin);
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}
takePinFromAddress();
addEventListener("hashchange", () => takePinFromAddress() && location.reload());

export class Refusal extends Error {
  constructor(sentence, status = 0, retryAfterS = 0) {
    super(sentence[0].toUpperCase() + sentence.slice(1).replace(/\.?$/, "."));
    Object.assign(this, { status, retryAfterS });
  }
}

async function request(path, options, pin) {
  const response = await fetch(`/api/${path}`, { ...options, headers: pin ? { "X-Kirtand-Pin": pin } : {} });
  if (response.ok) return response;
  if (response.status === 401 && pin === memory.get("pin")) {
    // Sent again, an old PIN would count as guessing.
    memory.set("pin", null);
    dispatchEvent(new Event("pinrefused"));
  }
  throw new Refusal((await response.json()).error, response.status, Number(response.headers.get("Retry-After")));
}

/** A GET, or a POST if there is a body. Whatever goes wrong is thrown as a Refusal, with a sentence to show. */
export async function call(path, body, { pin = memory.get("pin"), timeoutMs = 30000 } = {}) {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), timeoutMs);
  const options = { signal: abort.signal, ...(body && { method: "POST", body: JSON.stringify(body) }) };
  try {
    return await (await request(path, options, pin)).json();
  } catch (error) {
    throw error instanceof Refusal ? error : new Refusal(UNREACHABLE);
  } finally {
    clearTimeout(timer);
  }
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Asks until it gets an answer, or until the answer is no longer wanted, which gives null. */
export async function insist(path, wanted = () => true) {
  while (wanted()) {
    const answer = await call(path).catch(() => null);
    if (answer) return wanted() ? answer : null;
    await sleep(1000);
  }
  return null;
}

// EventSource can neither send the PIN nor notice a box that has gone quiet, so the stream is read by hand.
async function* readEvents(path, abort, pin) {
  let timer = setTimeout(() => abort.abort(), SILENCE_MS);
  try {
    const reader = (await request(path, { signal: abort.signal }, pin)).body.getReader();
    const decoder = new TextDecoder();
    let unread = "";
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      clearTimeout(timer);
      timer = setTimeout(() => abort.abort(), SILENCE_MS);
      const events = (unread + decoder.decode(piece.value, { stream: true })).split("\n\n");
      unread = events.pop();
      for (const event of events) yield /^event: (\w+)\ndata: (.*)$/s.exec(event).slice(1);
    }
  } finally {
    clearTimeout(timer);
    abort.abort();
  }
}

const untilSeen = () =>
  new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));

/**
 * Calls `handlers.state` and `handlers.health` for ever, and `handlers.lost` with a sentence whenever contact ends.
 * A page that `restsUnseen` gives up its place while it is in a pocket.
 */
export async function subscribe(path, handlers, { restsUnseen = false } = {}) {
  let abort;
  let lockedOut = false;
  const resting = () => restsUnseen && document.hidden;
  document.addEventListener("visibilitychange", () => resting() && abort?.abort());
  for (;;) {
    while (resting()) await untilSeen();
    abort = new AbortController();
    let refusal = new Refusal(UNREACHABLE);
    try {
      const pin = lockedOut ? null : memory.get("pin");
      for await (const [name, data] of readEvents(path, abort, pin)) handlers[name]?.(JSON.parse(data));
    } catch (error) {
      if (error instanceof Refusal) refusal = error;
      else if (error.name !== "AbortError") console.warn(error);
    }
    // Anyone may watch, so a screen does not go dark for somebody's wrong guesses.
    lockedOut = refusal.status === 429;
    if (lockedOut) continue;
    handlers.lost(resting() ? "Connecting…" : refusal.message);
    // At random, so that a hall of phones does not come back in the same instant.
    if (!resting()) await sleep(refusal.retryAfterS * 1000 + 500 + Math.random() * 1500);
  }
}
