// The strip that shows what a page is waiting for, and a line for each refusal or notice.

const READING_TIME = 5000; // milliseconds for which a message stays, whatever the user does next

function messageStrip() {
  const waiting = el(".st-message", { role: "status" }), lines = el(".st-stack");
  return {
    element: el(".st-strip", {}, lines, waiting),
    wait: (...content) => fill(waiting, content.length > 0 && el("span", {}, ...content)),
    add(kind, text) {
      [...lines.children].find((line) => line.firstChild.textContent === text)?.remove();
      const close = button("×", () => line.remove(), { ariaLabel: "Close" });
      const line = el(`.st-message.st-${kind}`, { role: "alert", addedAt: Date.now() }, el("span", {}, text), close);
      lines.append(line);
    },
    clear: () => fill(lines),
    clearOld() {
      for (const line of [...lines.children]) if (Date.now() - line.addedAt > READING_TIME) line.remove();
    },
  };
}

function progressOf([job, done, total]) {
  const bar = el("i.st-progress", { role: "progressbar" }), known = total > 1 && done < total;
  if (known) {
    bar.style.setProperty("--done", `${(100 * done) / total}%`);
  } else {
    bar.classList.add("st-endless");
    bar.style.animationDelay = `-${performance.now()}ms`; // Each poll makes a new bar, which must not jump.
  }
  return [known ? `${job}: ${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : `${job}…`, bar];
}

// A progress bar with a Cancel button. Its `ask` is the session's, and promises `{reply, cancelled}`.
function cancellableWork(session) {
  const status = el("span", { role: "status" }), element = el(".st-line", { hidden: true });
  let latest = null;
  fill(element, status, button("Cancel", () => (latest.cancelled = true)));
  async function ask(title, name, details, options = {}) {
    const work = (latest = { cancelled: false });
    const waiting = (...content) => work === latest && fill(status, `${title}. `, content);
    fill(status, `${title}…`);
    element.hidden = false;
    const reply = await session.ask(name, details, { ...options, waiting, cancelled: () => work.cancelled });
    if (work === latest) element.hidden = true;
    return { reply, cancelled: work.cancelled };
  }
  return { element, ask };
}
