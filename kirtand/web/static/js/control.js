// The sevadar's page. It draws only what the box says, so any number of phones stay in step.

import { call, insist, memory, subscribe } from "./api.js";
import { Cards, SETTLE_MS } from "./cards.js";
import { byId, el, fill, fit, fontLoaded, rem, say, showLevel, useTheme } from "./dom.js";
import { gurmukhi, roman, row } from "./gurbani.js";
import { useShortcuts } from "./keys.js";
import { useSearch } from "./search.js";
import { ShabadList } from "./shabad.js";
import { signIn } from "./signin.js";

const TOGGLES = { pin: "pinned", blank: "blanked", waheguru: "waheguru", pause: "paused" };
// For each status: its name, and what to do about it.
const STATUSES = {
  listening: ["Listening", "Nothing is on the screen."],
  choosing: ["Which shabad is it?", "Tap the one that is being sung."],
  following: ["On screen"],
  pinned: ["On screen, and pinned"],
  simran: ["On screen"],
  blank: ["The screen is blank", "Tap Blank again to bring the line back."],
  paused: ["Paused", "Tap Pause again to start listening."],
};
const POOR_FEED = "The singing is hard to make out. Check the microphone's level, or choose lines by hand.";
const DROPPED = "The box is slow to answer, so your last tap was not sent. Tap it again.";
const COMMAND_TIMEOUT_MS = 4000;
const REFUSAL_SHOWN_MS = 6000;

let state = null;
let heldChangedAt = -Infinity;
let troubles = [];
let refusal = null;
let commands = Promise.resolve();
let stepping = null; // the line last asked for by a key, until the box has answered

const chooseLine = (line) => send("line", { line: line.line });
const shabad = new ShabadList(byId("shabad"), chooseLine);
const cards = new Cards(
  byId("cards"),
  (key) => send("confirm", { shabad: key }),
  (change) => shabad.keepStill(change),
);

/** Commands go one at a time, so that they arrive in the order of the taps. One that has waited too long is dropped. */
function send(name, body = {}) {
  const deadline = performance.now() + COMMAND_TIMEOUT_MS;
  commands = commands
    .then(() => {
      if (performance.now() > deadline) throw new Error(DROPPED);
      return call(name, body, { timeoutMs: COMMAND_TIMEOUT_MS });
    })
    .catch((error) => {
      refusal = { sentence: error.message, until: performance.now() + REFUSAL_SHOWN_MS };
      drawTrouble();
    });
  return commands;
}

async function step(by) {
  const line = state?.held && shabad.lines[(stepping ?? state.held).line_idx + by];
  if (!line) return;
  stepping = line;
  await chooseLine(line);
  setTimeout(() => stepping === line && (stepping = null), SETTLE_MS);
}

/** A command about the held shabad, unless that changed while the thumb was on its way. */
function judge(name) {
  if (state?.held && performance.now() - heldChangedAt > SETTLE_MS) send(name, { shabad: state.held.shabad });
}

const refit = () => fit(byId("shown"), byId("frame"), 2.25 * rem());

function drawTrouble() {
  const refused = refusal && performance.now() < refusal.until && refusal.sentence;
  const others = troubles.length > 1 ? ` (${troubles.length - 1} more in the menu.)` : "";
  const sentence = refused || (troubles[0] && troubles[0] + others) || (state?.poor_feed && POOR_FEED) || "";
  if (sentence === byId("trouble").textContent) return;
  say(byId("trouble"), sentence);
  refit();
}

function drawNow() {
  const [name, advice] = STATUSES[state?.status] ?? ["Not connected"];
  say(byId("status"), name);
  if (state?.text) fill(byId("shown"), gurmukhi(state.text), roman(state));
  else if (state?.slide) fill(byId("shown"), gurmukhi(state.slide));
  else fill(byId("shown"), el("span", { class: "quiet" }, advice));
  drawTrouble();
  refit();
}

function showState(newest) {
  if (newest.held?.shabad !== state?.held?.shabad) heldChangedAt = performance.now();
  if (!state) troubles = [];
  state = newest;
  document.body.classList.remove("out-of-touch");
  for (const [id, flag] of Object.entries(TOGGLES)) byId(id).setAttribute("aria-pressed", state[flag]);
  for (const button of document.querySelectorAll("[data-mode]")) {
    button.setAttribute("aria-pressed", button.dataset.mode === state.mode);
  }
  byId("confirm").disabled = !state.held || state.confirmed;
  byId("reject").disabled = !state.held;
  byId("pin").disabled = !state.held && !state.pinned;
  drawNow();
  cards.show(state);
  shabad.show(state.held);
}

function showHealth(health) {
  // With no sound nothing else matters, so that comes first.
  const { audio, ...others } = health.troubles;
  troubles = [audio, ...Object.values(others)].filter(Boolean);
  if (troubles.join("") !== byId("troubles").textContent)
    fill(byId("troubles"), ...troubles.map((it) => el("li", {}, it)));
  showLevel(byId("level"), health.level_db);
  drawTrouble();
}

function showLost(sentence) {
  state = null;
  troubles = [sentence];
  document.body.classList.add("out-of-touch");
  showLevel(byId("level"), null);
  drawNow();
}

async function openRecent() {
  const [sheet, list] = [byId("recent"), byId("recent-lines")];
  const hint = (sentence) => fill(list, el("p", { class: "hint" }, sentence));
  fill(list);
  sheet.showModal();
  try {
    const { lines } = await call("recent");
    fill(list, ...lines.map((line) => row(line, () => (sheet.close(), chooseLine(line)), true)));
    if (lines.length === 0) hint("No shabad has been shown yet today.");
  } catch (error) {
    hint(error.message);
  }
}

function wireButtons() {
  for (const [id, flag] of Object.entries(TOGGLES)) byId(id).onclick = () => state && send(id, { on: !state[flag] });
  for (const button of document.querySelectorAll("[data-mode]")) {
    button.onclick = () => send("mode", { mode: button.dataset.mode });
  }
  for (const button of document.querySelectorAll("[data-close]"))
    button.onclick = () => button.closest("dialog").close();
  byId("confirm").onclick = () => judge("confirm");
  byId("reject").onclick = () => judge("reject");
  byId("reset").onclick = () => send("reset");
  byId("open-search").onclick = useSearch(chooseLine);
  byId("open-recent").onclick = openRecent;
  byId("open-more").onclick = () => byId("more").showModal();
  byId("sign-out").onclick = () => {
    memory.set("pin", null);
    location.reload();
  };
}

useTheme();
showLevel(byId("level"), null);
wireButtons();
useShortcuts({ step, chooseCard: (index) => cards.choose(index) });
addEventListener("resize", refit);
insist("about").then((about) => say(byId("hall"), about.hall));
Promise.all([signIn(), fontLoaded()]).then(() =>
  subscribe("events", { state: showState, health: showHealth, lost: showLost }, { restsUnseen: true }),
);
