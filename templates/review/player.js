// The clip, the one beside it, and the marks on it. It says when the reviewer has had time to see the event.

const LEAD_S = 0.5;
const SEEN_AFTER_MS = 800; // by then the event is on screen, and a double click is over
const STEP_S = 1 / 15;
const SPEEDS = [1, 2, 0.5];

const $ = (id) => document.getElementById(id);
const [clip, beside] = [$("clip"), $("beside")];
let showing = null;

export let marks = null; // where the reviewer says that something starts and ends

export function clear() {
  showing = marks = null;
  for (const video of [clip, beside]) {
    video.removeAttribute("src");
    video.load();
  }
  $("still").hidden = $("second").hidden = $("extent").hidden = true;
  $("waiting").textContent = $("marks").textContent = "";
}

export function play(id, details, { waitMs, onPlaying, onSeen }) {
  const own = (showing = { id: encodeURIComponent(id), details });
  const later = (ms, act) => setTimeout(() => showing === own && act(), ms);
  const explain = (text) => {
    $("waiting").textContent = text;
    later(SEEN_AFTER_MS, onSeen);
  };
  drawMarks();
  if (!details.clip) return explain("No camera was recording at this time.");

  $("waiting").textContent = "Cutting the clip…";
  clip.onloadedmetadata = () => (clip.currentTime = Math.max((details.clip.marked?.[0] ?? 0) - LEAD_S, 0));
  clip.onplaying = () => {
    if (showing !== own) return;
    clip.onplaying = null;
    explain("");
    onPlaying();
    $("second").hidden = !details.beside;
    $("second").lastElementChild.textContent = details.beside || "";
    if (details.beside) beside.src = `beside/${own.id}`;
  };
  clip.onerror = async () => {
    if (showing !== own || !clip.getAttribute("src")) return;
    const response = await fetch(`clip/${own.id}`).catch(() => null);
    const cause = !response ? "vidaudit review has stopped" : response.ok ? "this browser cannot play H.264" : await response.text();
    if (showing !== own) return;
    explain(`No clip: ${cause}.`);
    $("still").onload = () => ($("still").hidden = showing !== own);
    $("still").src = `still/${own.id}`;
  };
  later(waitMs, () => (clip.src = `clip/${own.id}`));
}

function drawMarks() {
  const { length_s, marked } = showing.details.clip ?? {};
  const [from, to] = (marks ?? marked ?? []).map((at) => Math.max(0, Math.min(at, length_s)));
  $("extent").hidden = from === undefined;
  $("extent").className = marks ? "own" : "";
  $("extent").style.left = `${(100 * from) / length_s}%`;
  $("extent").style.width = `${(100 * (to - from)) / length_s}%`;
  $("marks").textContent = from === undefined ? "" : `${marks ? "Marked" : "Shaded"} ${from.toFixed(1)} to ${to.toFixed(1)} s`;
}

export const now = () => clip.currentTime;

// The clip loops, so the second mark may fall before the first. Both count.
export function mark(edge, at) {
  if (!showing?.details.clip) return;
  showing.edges = (showing.edges ?? [0, showing.details.clip.length_s]).with(edge, at);
  marks = showing.edges.toSorted((a, b) => a - b);
  drawMarks();
}

export function unmark() {
  if (!showing) return;
  marks = showing.edges = null;
  drawMarks();
}

export function step(frames) {
  clip.pause();
  clip.currentTime += frames * STEP_S;
}

export function toggle() {
  if (clip.paused) clip.play().catch(() => {});
  else clip.pause();
}

export function changeSpeed() {
  clip.playbackRate = clip.defaultPlaybackRate = SPEEDS[(SPEEDS.indexOf(clip.playbackRate) + 1) % SPEEDS.length];
}

function follow() {
  $("playhead").style.left = `${(100 * clip.currentTime) / (clip.duration || 1)}%`;
  if (beside.readyState && !beside.seeking) {
    const at = Math.min(clip.currentTime, beside.duration);
    if (Math.abs(beside.currentTime - at) > (clip.paused ? 0.02 : 0.3)) beside.currentTime = at;
    beside.playbackRate = clip.playbackRate;
    if (clip.paused) beside.pause();
    else if (beside.paused && !beside.ended) beside.play().catch(() => {});
  }
  requestAnimationFrame(follow);
}

clip.onratechange = () => ($("rate").textContent = `${clip.playbackRate}×`);
beside.onerror = () => ($("second").hidden = true);
$("bar").onpointerdown = $("bar").onpointermove = (event) => {
  const { left, width } = $("bar").getBoundingClientRect();
  if (event.buttons && clip.duration) clip.currentTime = ((event.clientX - left) / width) * clip.duration;
};
follow();
