// Tells a command from the start of a comment: a command is a key that no other follows at once.

const ALONE_MS = 450;

/** `commands` maps a key to a function that is called as the key goes down, and returns what to do if it stays alone. */
export function listen(box, commands, atOnce) {
  let pending = null;

  document.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.key === "Shift") return;
    if (event.target.matches("input, select")) return;
    // Where the layout gives no such letter or digit, as in Cyrillic or French, the key's place decides.
    const [key, typed] = [event.key.toLowerCase(), event.key.length === 1];
    const name = key in commands || key in atOnce || /^[a-z]$/.test(key) ? key : event.code.replace(/^(Key|Digit)/, "").toLowerCase();
    if (event.repeat && !key.startsWith("arrow") && !",.".includes(key)) return event.preventDefault();

    const first = pending;
    pending = null;
    clearTimeout(first?.timer);
    if (typed && (first || !(name in commands || name in atOnce))) {
      box.value += first?.key ?? "";
      box.focus(); // which takes this key too
    } else if (name in atOnce) {
      event.preventDefault();
      if (key === "escape" || !first) atOnce[name]();
      else first.act();
    } else if (name in commands) {
      event.preventDefault();
      const act = commands[name]();
      pending = { key: event.key, act, timer: setTimeout(() => ((pending = null), act()), ALONE_MS) };
    } else if (key !== "backspace") first?.act();
  };

  // Or Enter would press a button again, on the next event.
  document.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
}
