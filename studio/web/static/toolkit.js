// What every page's script shares. A page is `mount(root, host)`, and returns `{show(state), close()}`.
//
// host.call(request)       sends a request to Python, and promises the reply
// host.changed(state)      hears of each new state
// host.targets, host.send  the other pages to which an image can be sent, and the way there
// host.maxUpload           in bytes
//
// Users' text only ever enters the page as a text node, or as the value of a property.

function el(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  Object.assign(element, properties);
  return fill(element, ...children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(2).filter((child) => child || child === 0));
  return element;
}

const button = (text, onclick, properties = {}) => el("button.st-button", { type: "button", onclick, ...properties }, text);
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));
const bytesOf = (text) => Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

function unpack({ type, data }) {
  const Kind = { float32: Float32Array, uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array }[type];
  return new Kind(bytesOf(data).buffer);
}

// Each control has `set`, which shows a value without reporting it.
function choice(label, onchange, { quiet = false } = {}) {
  let values = [];
  const select = el("select", { ariaLabel: label, onchange: () => onchange(values[select.selectedIndex]) });
  const control = el("label.st-field", {}, !quiet && el("span", {}, label), select);
  control.set = (value, options) => {
    const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
    if (!same(pairs, control.pairs)) fill(select, pairs.map(([, text]) => el("option", {}, text)));
    control.pairs = pairs;
    values = pairs.map(([each]) => each);
    select.selectedIndex = values.indexOf(value);
  };
  return control;
}

function tick(label, onchange, title = "") {
  const box = el("input", { type: "checkbox", onchange: () => onchange(box.checked) });
  return Object.assign(el("label.st-tick", { title }, box, label), { box, set: (value) => (box.checked = value) });
}

function numberBox(label, [min, max, step], onchange) {
  const input = el("input", { type: "number", min, max, step });
  input.onchange = () => {
    const typed = Math.min(max, Math.max(min, input.valueAsNumber || 0));
    onchange((input.value = step === 1 ? Math.round(typed) : typed));
  };
  return Object.assign(el("label.st-field", {}, el("span", {}, label), input), { set: (value) => (input.value = value) });
}

function slider(label, [min, max, step], onchange) {
  const input = el("input", { type: "range", min, max, step, ariaLabel: label, oninput: () => onchange(input.valueAsNumber) });
  return Object.assign(input, { set: (value) => input.matches(":active") || (input.value = value) });
}

function fileButton(text, onfiles, { multiple = false } = {}) {
  const input = el("input", { type: "file", multiple, hidden: true });
  input.onchange = () => {
    onfiles([...input.files]);
    input.value = "";
  };
  return el("span.st-file", {}, button(text, () => input.click()), input);
}

function acceptDrops(element, onfiles) {
  element.addEventListener("dragover", (event) => event.preventDefault());
  element.addEventListener("drop", (event) => {
    event.preventDefault();
    event.stopPropagation();
    if (event.dataTransfer.files.length) onfiles([...event.dataTransfer.files]);
  });
}

function popUp(anchor, menu) {
  menu.popover = "auto";
  menu.addEventListener("toggle", ({ newState }) => newState === "closed" && menu.remove());
  anchor.closest(".st").append(menu);
  menu.showPopover();
  const box = anchor.getBoundingClientRect();
  menu.style.left = `${Math.max(0, Math.min(box.left, innerWidth - menu.offsetWidth - 8))}px`;
  menu.style.top = `${Math.max(0, Math.min(box.bottom + 2, innerHeight - menu.offsetHeight - 8))}px`;
  return menu;
}

function saveFile(name, content) {
  const address = URL.createObjectURL(new Blob([content]));
  el("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

function progressOf([job, done, total]) {
  const bar = el("i.st-progress", { role: "progressbar" }), known = total > 1 && done < total;
  if (known) bar.style.setProperty("--done", `${(100 * done) / total}%`);
  else bar.classList.add("st-endless"), (bar.style.animationDelay = `-${performance.now()}ms`); // so that a new bar does not jump
  return [known ? `${job}: ${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : `${job}…`, bar];
}

// The line to Python, with a strip that shows waits, refusals and news.
function lineTo(host) {
  const strip = el(".st-strip", { role: "status" });
  const say = (kind, ...content) => {
    strip.className = `st-strip st-${kind}`;
    fill(strip, el("span", {}, ...content), kind !== "wait" && button("×", () => fill(strip), { ariaLabel: "Close" }));
  };
  const line = { strip, say, open: true, clear: () => fill(strip) };

  // Gives the reply; or null if it is a refusal, or is not ready by the time that `patient` says no.
  line.ask = async (ask, details = {}, { patient = () => true, waiting, refused = (text) => say("problem", text) } = {}) => {
    let shown = false;
    try {
      while (line.open && patient()) {
        const reply = await host.call({ ask, with: details });
        if (reply?.error) return refused(reply.error), null;
        if (!reply) throw new Error();
        if (!reply.pending) return reply;
        if (!patient()) break;
        shown ||= !waiting;
        (waiting ?? ((...content) => say("wait", ...content)))(...progressOf(reply.pending));
        await sleep(250);
      }
    } catch {
      refused("The studio did not answer. If it has stopped, start it again and reload this page.");
    } finally {
      if (shown && strip.classList.contains("st-wait")) fill(strip);
    }
    return null;
  };

  line.upload = async (file, model = 0) => {
    if (file.size > host.maxUpload) {
      return say("problem", `${file.name} is larger than ${host.maxUpload / 1e6} MB: ${host.tooLarge}`), null;
    }
    say("wait", `Reading ${file.name}…`);
    const data = await new Promise((done) => {
      const reader = new FileReader();
      reader.onloadend = () => done(reader.result?.split(",")[1] ?? "");
      reader.readAsDataURL(file);
    });
    const reply = await line.ask("upload", { name: file.name, data, model });
    if (reply) line.clear();
    return reply;
  };

  // A refusal is told last, or the next file's progress would wipe it.
  line.uploadAll = async (files, model, took) => {
    const replies = [], refusals = [];
    for (const file of files) {
      const reply = await line.upload(file, model);
      reply ? replies.push(reply.photo) : refusals.push(strip.firstChild?.textContent);
    }
    if (replies.length) took(replies);
    if (refusals.length) say("problem", refusals.join(" "));
  };

  line.fileButton = (text, ask, details) =>
    button(text, async ({ currentTarget }) => {
      currentTarget.disabled = true;
      const reply = await line.ask(ask, details());
      currentTarget.disabled = false;
      if (reply?.file) saveFile(reply.file, reply.content ?? bytesOf(reply.data));
      if (reply?.message) say("news", reply.message);
    });

  line.saveButtons = (state) => {
    const saves = ["Save view", "Save as figure"].map((text, at) => line.fileButton(text, "save", () => ({ state: state(), figure: at > 0 })));
    return el(".st-keep", {}, saves);
  };
  return line;
}

// Runs `work` once at a time. Calls that come meanwhile make it run once more, so the last is never lost.
function oneAtATime(work) {
  let running = false, again = false;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        await work(() => again);
      }
    } finally {
      running = false;
    }
  };
}
