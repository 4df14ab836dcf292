// The review page. Text from the audit is only ever set as text; the one piece of markup is the server's plot.

const CHOICE_KEYS = "1234567890qwerty";
const LISTED = 60; // items drawn on each side of the current one, of what may be tens of thousands
const CUT_AHEAD = 2;
const SPEEDS = [1, 2, 0.5];

const $ = (id) => document.getElementById(id);
const clip = $("clip");

let items = [];
let choices = [];
let at = 0; // items.length when nothing is left
let shown = null; // the details on screen; verdict keys do nothing without them
let saving = false;
let marks = null; // where a missed behaviour starts and ends in a spot check
let scoresTimer;
let cuttingAhead = new AbortController();
const given = []; // places of this visit's verdicts, for undo

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function pair(name, ...value) {
  const row = document.createElement("div");
  row.append(element("dt", name), element("dd", ""));
  row.lastChild.append(...value);
  return row;
}

function address(kind, item) {
  return `${kind}/${encodeURIComponent(item.id)}`;
}

async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, body ? post : {}).catch(() => {
    throw new Error("vidaudit review has stopped; start it again and open the new address");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function complain(text) {
  $("error").textContent = text;
  $("error").hidden = !text;
}

function verdictWords({ decision, seen }) {
  const word = decision[0].toUpperCase() + decision.slice(1);
  return seen ? `${word}: ${seen.toLowerCase()}` : word;
}

function drawList() {
  const first = Math.max(at - LISTED, 0);
  const rows = items.slice(first, at + LISTED).map((item, offset) => {
    const row = element("li", "", `${item.grade} ${item.verdict ? "decided" : ""}`);
    const decision = item.verdict?.decision ?? "";
    row.append(element("b", item.title), element("small", decision, decision), element("bdi", item.who));
    if (first + offset === at) row.setAttribute("aria-current", "true");
    row.onclick = () => show(first + offset);
    return row;
  });
  $("list").replaceChildren(...rows);
  rows[Math.min(at - first, rows.length - 1)]?.scrollIntoView({ block: "nearest" });

  const count = (some) => `${some.filter((item) => item.verdict).length} of ${some.length}`;
  const [events, checks] = [true, false].map((flagged) => items.filter((item) => !!item.behaviour === flagged));
  $("progress").textContent = `${count(events)} events · ${count(checks)} spot checks`;
  $("done").value = items.filter((item) => item.verdict).length / (items.length || 1);
}

async function drawScores() {
  const scores = await ask("scores").catch(() => ({}));
  const percent = (share) => (share * 100).toFixed(0);
  const names = { precision: "Precision", mr: "Missed time (MR)" };
  $("scores").replaceChildren(
    ...Object.entries(names).map(([key, name]) => {
      const { value, low, high } = scores[key] ?? {};
      if (value === undefined) return pair(name, element("small", "not measured yet"));
      return pair(name, `${percent(value)}% `, element("small", `${percent(low)}–${percent(high)}`));
    }),
  );
}

function drawExtent() {
  const { length_s, start_s, end_s } = shown?.clip ?? {};
  const [from, to] = items[at].behaviour ? [start_s, end_s] : (marks ?? []);
  $("extent").hidden = from === undefined;
  $("extent").style.left = `${(100 * from) / length_s}%`;
  $("extent").style.width = `${(100 * (to - from)) / length_s}%`;
}

function drawHeading(item) {
  $("title").textContent = item.title;
  $("grade").textContent = $("grade").className = item.grade;
  $("verdict").textContent = item.verdict ? `${verdictWords(item.verdict)} · ${item.verdict.by}` : "";
  $("verdict").className = item.verdict?.decision ?? "";
  $("comment").value = item.verdict?.comment ?? "";
  $("confirm").lastChild.textContent = item.behaviour ? "Confirm" : "Clean: nothing happens";
  $("dismiss").hidden = !item.behaviour;
  $("marking").hidden = !!item.behaviour;
  $("instead").textContent = item.behaviour ? "Or it is" : "Or I see";
  $("undo").disabled = !given.length && !item.verdict;
  choices.forEach((choice) => (choice.button.disabled = choice.name === item.behaviour));
}

async function show(place) {
  at = Math.max(0, Math.min(place, items.length));
  const item = items[at];
  shown = marks = null;
  clip.removeAttribute("src");
  clip.load();
  drawList();
  $("item").hidden = !item;
  $("finished").hidden = !!item;
  if (!item) return;

  delete $("item").dataset.id;
  drawHeading(item);
  drawExtent();
  $("still").hidden = true;
  for (const id of ["reason", "plot", "facts", "waiting"]) $(id).replaceChildren();
  const details = await ask(address("item", item)).catch((error) => complain(error.message));
  if (!details || item !== items[at]) return;

  shown = details;
  $("item").dataset.id = item.id;
  $("reason").textContent = details.reason;
  $("plot").innerHTML = details.plot ?? "";
  $("facts").replaceChildren(...details.facts.map(([name, value]) => pair(name, value)));
  $("waiting").textContent = details.clip ? "Cutting the clip…" : "No camera was recording at this time.";
  drawExtent();
  // Wait a moment, so that leafing through the queue does not set a clip cutting for every item passed.
  if (details.clip) setTimeout(() => shown === details && (clip.src = address("clip", item)), 100);
}

function nextWaiting(from) {
  const later = items.findIndex((item, place) => place >= from && !item.verdict);
  const place = later < 0 ? items.findIndex((item) => !item.verdict) : later;
  return place < 0 ? items.length : place;
}

async function change(place, kind, body) {
  saving = true;
  try {
    items[place] = await ask(address(kind, items[place]), body);
    complain("");
    clearTimeout(scoresTimer);
    scoresTimer = setTimeout(drawScores, 700);
    return true;
  } catch (error) {
    complain(`Not saved: ${error.message}.`);
    return false;
  } finally {
    saving = false;
  }
}

async function decide(action, seen = null) {
  if (!shown || saving) return;
  const place = at;
  if (await change(place, "verdict", { action, seen, seen_s: marks, comment: $("comment").value })) {
    given.push(place);
    $("saved").textContent = `Saved · ${items[place].title} · ${verdictWords(items[place].verdict)}`;
    show(nextWaiting(place + 1));
  }
}

async function undo() {
  const place = items[at]?.verdict ? at : given.at(-1);
  if (place === undefined || saving) return;
  if (await change(place, "undo", {})) {
    if (given.includes(place)) given.splice(given.lastIndexOf(place), 1);
    $("saved").textContent = "Undone.";
    show(place);
  }
}

function mark(edge) {
  if (!shown?.clip || items[at].behaviour) return;
  const whole = [0, shown.clip.length_s];
  marks = (marks ?? whole).with(edge, clip.currentTime);
  if (marks[0] >= marks[1]) marks = whole.with(edge, clip.currentTime);
  drawExtent();
}

function changeSpeed() {
  const speed = SPEEDS[(SPEEDS.indexOf(clip.playbackRate) + 1) % SPEEDS.length];
  clip.playbackRate = clip.defaultPlaybackRate = speed;
  $("speed").textContent = `${speed}×`;
}

const back = () => show(at - 1);
const skip = () => show(Math.min(at + 1, Math.max(at, items.length - 1)));
const keys = {
  c: () => decide("confirm"),
  d: () => decide("dismiss"),
  u: undo,
  n: () => $("comment").focus(),
  i: () => mark(0),
  o: () => mark(1),
  f: changeSpeed,
  " ": () => (clip.paused ? clip.play().catch(() => {}) : clip.pause()),
  arrowleft: back,
  arrowup: back,
  arrowright: skip,
  arrowdown: skip,
};

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target === $("comment")) {
    if (event.key === "Enter" || event.key === "Escape") $("comment").blur();
    return;
  }
  // Where the layout gives no such letter or digit, as in Cyrillic or French, the key's place decides.
  const act = keys[event.key.toLowerCase()] ?? (/^[a-z]$/i.test(event.key) ? null : keys[placeOf(event.code)]);
  if (!act) return;
  event.preventDefault();
  // A held key must never hand out verdicts.
  if (!event.repeat || event.key.startsWith("Arrow")) act();
};

function placeOf(code) {
  return code.replace(/^(Key|Digit)/, "").toLowerCase();
}

clip.onloadeddata = () => {
  $("waiting").textContent = "";
  // A browser opens few connections, and a verdict must never queue behind these. The cutting goes on.
  cuttingAhead.abort();
  cuttingAhead = new AbortController();
  const ahead = items.slice(at + 1).filter((item) => !item.verdict);
  for (const item of ahead.slice(0, CUT_AHEAD)) {
    fetch(address("clip", item), { method: "HEAD", signal: cuttingAhead.signal }).catch(() => {});
  }
};

clip.onerror = async () => {
  const [item, details] = [items[at], shown];
  if (!details || !clip.getAttribute("src")) return;
  const response = await fetch(address("clip", item)).catch(() => null);
  const cause = !response ? "vidaudit review has stopped" : response.ok ? "this browser cannot play H.264" : await response.text();
  if (details !== shown) return;
  $("waiting").textContent = `No clip: ${cause}.`;
  $("still").onload = () => ($("still").hidden = details !== shown);
  $("still").src = address("still", item);
};

$("bar").onclick = (event) => {
  const { left, width } = $("bar").getBoundingClientRect();
  if (clip.duration) clip.currentTime = ((event.clientX - left) / width) * clip.duration;
};

function movePlayhead() {
  $("playhead").style.left = `${(100 * clip.currentTime) / (clip.duration || 1)}%`;
  requestAnimationFrame(movePlayhead);
}

async function start() {
  const queue = await ask("queue");
  ({ items, choices } = queue);
  $("audit").textContent = queue.audit;
  $("reviewer").textContent = queue.reviewer;
  choices.forEach((choice, place) => {
    const key = CHOICE_KEYS[place];
    choice.button = element("button", choice.title);
    choice.button.onclick = () => decide("relabel", choice.name);
    if (key) {
      choice.button.prepend(element("kbd", key.toUpperCase()), " ");
      keys[key] = choice.button.onclick;
    }
  });
  $("choices").replaceChildren(...choices.map((choice) => choice.button));
  $("confirm").onclick = keys.c;
  $("dismiss").onclick = keys.d;
  $("undo").onclick = undo;
  movePlayhead();
  show(nextWaiting(0));
  drawScores();
}

start().catch((error) => complain(error.message));
