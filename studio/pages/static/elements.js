// Building HTML. Users' text only ever enters a page as a text node, or as the value of a property.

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
const uniqueName = () => Math.random().toString(36).slice(2);
const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));
const bytesOf = (text) => Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

// The inverse of `packed` in markup.py.
function unpack({ type, data }) {
  const Kind = { float32: Float32Array, uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array }[type];
  return new Kind(bytesOf(data).buffer);
}

function fileButton(text, onfiles, { multiple = false } = {}) {
  const input = el("input", { type: "file", multiple, hidden: true });
  input.onchange = () => {
    onfiles([...input.files]);
    input.value = "";
  };
  return el("span.st-file", {}, button(text, () => input.click()), input);
}

// `onfiles` is given the dropped files and the element under the pointer. The app also sends pasted files here.
function acceptFiles(element, onfiles) {
  element.classList.add("st-accepts-files");
  element.takeFiles = onfiles;
  element.addEventListener("dragover", (event) => event.preventDefault());
  element.addEventListener("drop", (event) => {
    event.preventDefault();
    event.stopPropagation();
    onfiles([...event.dataTransfer.files], event.target);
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

// Gives a function that promises that no button is held down. It listens until `signal` is aborted.
function watchPresses(signal) {
  let press = null, release = () => {};
  const listen = (type, hear) => addEventListener(type, hear, { capture: true, signal });
  listen("pointerdown", ({ target }) => {
    if (target.closest?.("button")) press ??= new Promise((resolve) => (release = resolve));
  });
  // A context menu can swallow the release, so a move with nothing pressed counts too. The click comes before the timer.
  for (const type of ["pointerup", "pointercancel", "pointermove"]) {
    listen(type, ({ buttons }) => press && !buttons && (setTimeout(release), (press = null)));
  }
  return () => press;
}

// Runs `work` once at a time. A call during a run causes one more run, so the last call is never lost.
function oneAtATime(work) {
  let running = false, again = false;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        await work();
      }
    } finally {
      running = false;
    }
  };
}
