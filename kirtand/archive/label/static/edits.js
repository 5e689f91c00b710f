// Edits to a list of marks, {start, end, line, confidence}, in order and never overlapping.
// Each returns a new list that shares the marks it did not touch, which is what keeps the history small.

const SHORTEST_S = 0.1;
const NEW_S = 5;
const MAX_UNDO = 500;

export const round = (t) => Math.round(t * 100) / 100;
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const indexAt = (marks, t) => marks.findIndex((mark) => mark.start <= t && t < mark.end);

/** Move one edge. A neighbour that it runs into gives way; one that touched it follows, unless `alone`. */
export function moveEdge(marks, index, edge, t, duration, alone = false) {
  const [other, step] = edge === "start" ? ["end", -1] : ["start", 1];
  const mark = marks[index];
  const neighbour = marks[index + step];
  const inner = mark[other] + step * SHORTEST_S;
  const outer = neighbour ? neighbour[edge] - step * SHORTEST_S : step < 0 ? 0 : duration;
  if ((outer - inner) * step < 0) return marks;
  const to = round(clamp(t, Math.min(inner, outer), Math.max(inner, outer)));
  if (to === mark[edge]) return marks;
  const moved = marks.with(index, { ...mark, [edge]: to });
  const follows = neighbour && ((to - neighbour[other]) * step > 0 || (!alone && neighbour[other] === mark[edge]));
  return follows ? moved.with(index + step, { ...neighbour, [other]: to }) : moved;
}

/** Give the mark at `t` this line, or begin a mark there if there is none. */
export function setLine(marks, t, line, duration) {
  const index = indexAt(marks, t);
  if (index >= 0) return marks.with(index, { ...marks[index], line, confidence: null });
  const place = marks.findLastIndex((mark) => mark.end <= t) + 1;
  const [start, end] = [round(t), Math.min(round(t + NEW_S), marks[place]?.start ?? duration)];
  return round(end - start) < SHORTEST_S ? marks : marks.toSpliced(place, 0, { start, end, line, confidence: null });
}

/** Move the run of one shabad around `index` to the shabad of `chosen`, keeping the steps between its lines. */
export function setShabad(marks, index, chosen, library) {
  const from = library.line(marks[index].line);
  const foreign = (mark) => library.line(mark.line).shabad !== from.shabad;
  const first = marks.findLastIndex((mark, at) => at < index && foreign(mark)) + 1;
  const after = marks.findIndex((mark, at) => at > index && foreign(mark));
  const lines = library.shabadOf(chosen);
  return marks.map((mark, at) => {
    if (at < first || (after >= 0 && at >= after)) return mark;
    const place = chosen.line_idx + library.line(mark.line).line_idx - from.line_idx;
    return { ...mark, line: lines[clamp(place, 0, lines.length - 1)].line, confidence: null };
  });
}

export function split(marks, t) {
  const index = indexAt(marks, t);
  const mark = marks[index];
  if (!mark || Math.min(t - mark.start, mark.end - t) < SHORTEST_S) return marks;
  return marks.toSpliced(index, 1, { ...mark, end: round(t) }, { ...mark, start: round(t) });
}

export function merge(marks, index) {
  if (!marks[index] || !marks[index + 1]) return marks;
  return marks.toSpliced(index, 2, { ...marks[index], end: marks[index + 1].end });
}

export const remove = (marks, index) => (index < 0 ? marks : marks.toSpliced(index, 1));

/** Undo and redo. A step is the splice that takes a draft back, as plain data that can be stored. */
export class History {
  constructor(draft, { done = [], undone = [] } = {}) {
    Object.assign(this, { draft, done, undone });
  }

  commit(draft) {
    const [old, marks] = [this.draft.marks, draft.marks];
    const most = Math.min(old.length, marks.length);
    let [head, tail] = [0, 0];
    while (head < most && old[head] === marks[head]) head++;
    while (head + tail < most && old.at(-1 - tail) === marks.at(-1 - tail)) tail++;
    const step = { at: head, count: marks.length - head - tail, marks: old.slice(head, old.length - tail) };
    if (!step.count && !step.marks.length && draft.reviewed === this.draft.reviewed) return false;
    this.done = [...this.done.slice(1 - MAX_UNDO), { ...step, reviewed: this.draft.reviewed }];
    this.undone = [];
    this.draft = draft;
    return true;
  }

  undo() {
    return this.#move(this.done, this.undone);
  }

  redo() {
    return this.#move(this.undone, this.done);
  }

  #move(from, to) {
    const step = from.pop();
    if (!step) return false;
    const { marks, reviewed } = this.draft;
    to.push({ at: step.at, count: step.marks.length, marks: marks.slice(step.at, step.at + step.count), reviewed });
    this.draft = { marks: marks.toSpliced(step.at, step.count, ...step.marks), reviewed: step.reviewed };
    return true;
  }
}
