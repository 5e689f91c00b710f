// The search sheet and its Gurmukhi keys.

import { call, memory } from "./api.js";
import { byId, el, fill, say } from "./dom.js";
import { row } from "./gurbani.js";

const LETTERS = "ੳਅੲਸਹਕਖਗਘਙਚਛਜਝਞਟਠਡਢਣਤਥਦਧਨਪਫਬਭਮਯਰਲਵੜ";
const [sheet, query, results, found] = ["search", "query", "results", "found"].map(byId);

/** Wires up the sheet, and returns the function that opens it. */
export function useSearch(chooseLine) {
  const rows = (lines) => lines.map((line) => row(line, () => (sheet.close(), chooseLine(line)), true));
  let wanted = null;
  let loading = Promise.resolve();

  // One request at a time, and then only the newest, so that fast typing builds no queue on a slow board.
  function load(path, draw) {
    const asked = (wanted = {});
    loading = loading.then(async () => {
      if (asked !== wanted) return;
      const answer = await call(path).catch((refusal) => refusal);
      if (asked !== wanted) return;
      if (answer instanceof Error) showResults(answer.message, []);
      else draw(answer);
    });
  }

  function search() {
    const text = query.value.trim();
    load(`search?${new URLSearchParams({ q: text })}`, ({ banis, lines }) => {
      const buttons = [...banis.map(baniButton), ...rows(lines)];
      if (!text) showResults("Type the first letter of each word, or choose a bani.", buttons);
      else
        showResults(
          buttons.length > 0 ? "Tap a line to put it on the screen." : `Nothing found for “${text}”.`,
          buttons,
        );
    });
  }

  function baniButton(name) {
    const draw = ({ lines }) => showResults(`${name}: tap the line to start from.`, rows(lines));
    return el("button", { class: "row bani", onclick: () => load(`banis/${encodeURIComponent(name)}`, draw) }, name);
  }

  query.oninput = search;
  query.onkeydown = async (event) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    await loading; // or a quick second Enter would put up a result of what was typed before
    results.firstElementChild?.focus();
  };
  useKeys(search);
  return () => {
    query.value = "";
    fill(results);
    sheet.showModal();
    search();
  };
}

function showResults(sentence, buttons) {
  say(found, sentence);
  fill(results, ...buttons);
  results.scrollTop = 0;
}

function useKeys(search) {
  const key = (label, edit, attributes) => {
    const onclick = () => {
      query.value = edit(query.value).slice(0, query.maxLength);
      search();
    };
    return el("button", { onclick, ...attributes }, label);
  };
  fill(
    byId("keys"),
    ...[...LETTERS].map((letter) => key(letter, (text) => text + letter, { lang: "pa" })),
    key("Clear", () => "", { class: "wide" }),
    key("Delete", (text) => text.slice(0, -1), { class: "wide" }),
  );
  const show = (shown) => {
    byId("keys").hidden = !shown;
    byId("show-keys").setAttribute("aria-pressed", shown);
    query.inputMode = shown ? "none" : "search"; // the phone's own keyboard would cover ours
  };
  byId("show-keys").onclick = () => {
    memory.set("gurmukhiKeys", byId("keys").hidden);
    show(byId("keys").hidden);
    query.focus();
  };
  show(memory.get("gurmukhiKeys") === true);
}
