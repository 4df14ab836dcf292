// The queue and its verdicts. Text from the audit is only ever set as text; the only markup is the server's plots.

import { listen } from "./keys.js";
import * as player from "./player.js";

const CHOICE_KEYS = "1234567890qwerty";
const LISTED = 60; // items drawn on each side of the current one, of what may be tens of thousands
const CUT_AHEAD = 3;
const LEAFING_MS = 100; // so that holding an arrow does not set a clip cutting for every item passed
const FILTERS = { who: (item) => [item.who], title: (item) => [item.title], state: (item) => [item.state, ...item.flags] };

const $ = (id) => document.getElementById(id);
const isWaiting = (item) => item.state === "waiting";

let [all, items, choices, scope] = [[], [], [], ""]; // `items` are those that pass the filters
let item; // the one on screen, if any is left
let shown = null; // its details
let seen = null; // the same, once there has been time to see the event. No verdict is taken before.
let saving = false;
let scoresTimer;

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function pair(name, ...value) {
  const row = document.createElement("div");
  row.append(element("dt", name), element("dd", ""));
  row.lastChild.append(...value);
  return row;
}

async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), keepalive: true };
  const response = await fetch(path, body ? post : {}).catch(() => {
    throw new Error("vidaudit review has stopped; start it again and open the new address");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

const address = (kind, of) => `${kind}/${encodeURIComponent(of?.id ?? "")}`;

function complain(text) {
  $("error").textContent = text;
  $("error").hidden = !text;
}

function drawList() {
  const at = item ? items.indexOf(item) : items.length;
  const first = Math.max(at - LISTED, 0);
  const rows = items.slice(first, at + LISTED).map((each) => {
    const row = element("li", "", `${each.grade} ${isWaiting(each) ? "" : "decided"}`);
    const state = element("small", isWaiting(each) ? "" : each.state, each.state);
    row.append(element("b", each.title), state, element("bdi", [each.who, ...each.flags].join(" · ")));
    if (each === item) row.setAttribute("aria-current", "true");
    row.onclick = () => show(each);
    return row;
  });
  $("list").replaceChildren(...rows);
  const row = rows[Math.min(at - first, rows.length - 1)];
  if (row) $("list").scrollTop = row.offsetTop - $("list").clientHeight / 2;

  const count = (some) => `${some.length - some.filter(isWaiting).length} of ${some.length}`;
  const [events, checks] = [true, false].map((flagged) => items.filter((each) => !!each.behaviour === flagged));
  $("progress").textContent = `${count(events)} events · ${count(checks)} spot checks`;
  $("done").value = 1 - items.filter(isWaiting).length / (items.length || 1);

  const limits = [scope, ...Object.keys(FILTERS).map((name) => $(`by-${name}`).value)].filter(Boolean).join(", ");
  $("filtered").hidden = !limits;
  $("filtered").textContent = `Filtered: ${limits}. Other events may still be waiting.`;
  $("left").textContent = limits ? "Nothing is left under this filter" : "Nothing is left to review";
}

function drawFilters() {
  for (const [name, of] of Object.entries(FILTERS)) {
    const [select, chosen] = [$(`by-${name}`), $(`by-${name}`).value];
    const values = [...new Set([chosen, ...all.flatMap(of)])].filter(Boolean).sort((a, b) => a.localeCompare(b));
    select.replaceChildren(select.options[0], ...values.map((value) => new Option(value, value)));
    select.value = chosen;
  }
}

function filter() {
  const wanted = Object.entries(FILTERS).map(([name, of]) => [$(`by-${name}`).value, of]);
  items = all.filter((each) => wanted.every(([value, of]) => !value || of(each).includes(value)));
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

function drawControls() {
  $("title").textContent = item.title;
  $("grade").textContent = $("grade").className = item.grade;
  $("verdict").textContent = isWaiting(item) ? "" : [item.state, ...item.flags].join(" · ");
  $("verdict").className = item.state;
  $("item").className = item.behaviour ? "event" : "stretch";
  $("instead").textContent = !item.behaviour ? "Or I see" : player.marks ? "Add, as marked" : "Or it is";
  for (const button of document.querySelectorAll("[data-action]")) button.disabled = !seen;
  for (const { button, title } of choices) button.disabled = !seen || (title === item.title && !player.marks);
}

async function drawDetails() {
  const own = item;
  const details = await ask(address("item", own)).catch((error) => complain(error.message));
  if (!details || own !== item) return null;
  Object.assign(item, details.line);
  $("reason").textContent = details.reason;
  $("plot").innerHTML = details.plot ?? "";
  $("speed").innerHTML = details.speed ?? "";
  $("facts").replaceChildren(...details.facts.map(([name, value]) => pair(name, value)));
  $("history").replaceChildren(
    ...details.history.map(({ what, by, comment, undone }) => {
      const row = element("li", "", undone ? "undone" : "");
      row.append(element("b", what), " ", element("small", by), element("p", undone ? "" : comment));
      return row;
    }),
  );
  drawControls();
  return (shown = details);
}

async function show(next, waitMs = 0) {
  if (!(await saveComment())) return;
  [item, shown, seen] = [next, null, null];
  player.clear();
  $("day").value = "";
  drawList();
  $("item").hidden = !item;
  $("finished").hidden = !!item;
  if (!item) return;

  delete $("item").dataset.id;
  for (const id of ["reason", "plot", "speed", "facts", "history"]) $(id).replaceChildren();
  drawControls();
  const details = await drawDetails();
  if (!details) return;
  $("item").dataset.id = item.id;
  player.play(item.id, details, { waitMs, onPlaying: cutAhead, onSeen: () => ((seen = details), drawControls()) });
}

function cutAhead() {
  const ahead = items.slice(items.indexOf(item) + 1).filter(isWaiting).slice(0, CUT_AHEAD);
  ask(`cut?${new URLSearchParams(ahead.map(({ id }) => ["id", id]))}`, {}).catch(() => {});
}

const nextWaiting = () => items.slice(items.indexOf(item) + 1).find(isWaiting) ?? items.find(isWaiting);

// An answer may add an event to its trip, or take one away.
function takeIn({ trip, lines }) {
  const fresh = new Map(lines.map((line) => [line.id, line]));
  const gone = new Set(all.filter((each) => each.trip === trip && !fresh.has(each.id)));
  for (const each of all) {
    Object.assign(each, fresh.get(each.id));
    fresh.delete(each.id);
  }
  const update = (some) => some.toSpliced(some.indexOf(item) + 1, 0, ...fresh.values()).filter((each) => !gone.has(each));
  [all, items] = [update(all), update(items)];
  drawFilters();
  drawList();
}

async function send(kind, body, saved) {
  saving = true;
  try {
    const reply = await ask(address(kind, item), body);
    if (body.comment?.trim() === $("comment").value.trim()) $("comment").value = "";
    $("saved").textContent = saved;
    takeIn(reply);
    complain("");
    clearTimeout(scoresTimer);
    scoresTimer = setTimeout(drawScores, 700);
    return reply;
  } catch (error) {
    complain(`Not saved: ${error.message}.`);
    if (item) await ask(address("item", item)).then(drawDetails, () => {});
    return null;
  } finally {
    saving = false;
  }
}

// False if it could not be saved, so that it stays on screen.
async function saveComment() {
  const comment = $("comment").value.trim();
  return !item || !comment || (!saving && !!(await send("verdict", { action: "noted", comment }, "Comment saved")));
}

// Binds the verdict to what is on screen now.
function verdict(answer) {
  const on = seen;
  return async () => {
    if (!on || on !== seen || saving) return ($("saved").textContent = "Not saved: watch the clip first");
    const action = answer.seen && item.behaviour && player.marks ? "add" : answer.action;
    const body = { ...answer, action, seen_s: player.marks, on: $("day").value || null, comment: $("comment").value, after: shown.changes };
    if (!(await send("verdict", body, `Saved · ${item.title} · ${item.who}`))) return;
    if (!["add", "coached", "disputed"].includes(action)) return show(nextWaiting());
    player.unmark();
    drawDetails();
  };
}

async function undo() {
  const reply = !saving && (await saveComment()) && (await send("undo", {}, "Undone"));
  if (!reply) return;
  const undone = all.find(({ id }) => id === reply.id);
  if (undone && !items.includes(undone)) items = [undone, ...items];
  show(undone ?? nextWaiting());
}

function marker(edge) {
  const [at, on] = [player.now(), item];
  return () => on && on === item && (player.mark(edge, at), drawControls());
}

const leaf = (by) => () => show(items[(item ? items.indexOf(item) : items.length) + by] ?? item, LEAFING_MS);

function wire() {
  const commands = { u: () => undo, i: () => marker(0), o: () => marker(1), f: () => player.changeSpeed };
  const unmark = () => item && (player.unmark(), drawControls());
  const atOnce = { n: () => $("comment").focus(), " ": player.toggle, ",": () => player.step(-1), ".": () => player.step(1), escape: unmark };
  Object.assign(atOnce, { arrowleft: leaf(-1), arrowup: leaf(-1), arrowright: leaf(1), arrowdown: leaf(1) });

  choices.forEach((choice, place) => {
    choice.button = element("button", choice.title);
    Object.assign(choice.button.dataset, { action: "relabel", seen: choice.name });
    if (CHOICE_KEYS[place]) choice.button.prepend(element("kbd", CHOICE_KEYS[place].toUpperCase()), " ");
  });
  $("choices").replaceChildren(...choices.map((choice) => choice.button));
  const buttons = [...document.querySelectorAll("[data-action]")];
  const keyOf = (button) => button.querySelector("kbd")?.textContent.toLowerCase();
  for (const button of buttons) {
    button.onclick = () => verdict({ ...button.dataset })();
    commands[keyOf(button)] = () => {
      const offered = buttons.find((each) => keyOf(each) === keyOf(button) && each.offsetParent && !(seen && each.disabled));
      return offered ? verdict({ ...offered.dataset }) : () => {};
    };
  }
  for (const button of document.querySelectorAll("[data-key]")) button.onclick = atOnce[button.dataset.key] ?? (() => commands[button.dataset.key]()());
  listen($("comment"), commands, atOnce);

  $("comment").onkeydown = async ({ key, isComposing }) => {
    if (isComposing || (key !== "Enter" && key !== "Escape")) return;
    $("comment").blur();
    if (!isWaiting(item) && (await saveComment())) drawDetails();
  };
  for (const name of Object.keys(FILTERS)) {
    $(`by-${name}`).onchange = ({ target }) => (target.blur(), filter(), show(items.find(isWaiting) ?? items[0]));
  }
  addEventListener("pagehide", saveComment);
}

async function start() {
  const queue = await ask("queue");
  ({ items: all, choices, scope } = queue);
  $("audit").textContent = queue.audit;
  $("reviewer").textContent = queue.reviewer;
  wire();
  drawFilters();
  filter();
  await show(nextWaiting());
  scoresTimer = setTimeout(drawScores, 1500);
}

start().catch((error) => complain(error.message));
