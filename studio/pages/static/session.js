// A page's connection to its controller in Python; controller.py is the other half.
//
// A page's script defines `mount(root, host)`, which opens a session and returns it. The host is Gradio, a
// notebook or an exported file:
//
//   host.call(request)        sends a request to Python, and promises the reply
//   host.upload(file)         promises the argument that stands for a file in an action
//   host.maxUpload            in bytes; `host.tooLarge` says what to do with a larger file
//   host.noAnswer             optional: what to tell the user if a call fails
//   host.patched(changes)     optional: hears of the changes that the script made to the state itself
//   host.showControls(all)    optional: shows changed controls with the host's own components; a promise
//   host.targets, host.send   optional: the other pages that take an image, and the way to send one
//
// The session keeps the state, and sends actions one at a time, each with the state that the last one gave.
// So they take effect in the order in which the user did them, however slow some are.

const NO_ANSWER = "The studio did not answer. If it has stopped, start it again and reload this page.";

// `draw(reply)` is called after the panels and controls have been updated.
function openSession(host, draw) {
  const messages = messageStrip(), queue = [], panels = {}, panelShowers = {}, descriptions = {}, controls = {}, groups = {}, listeners = [];
  // A checksum for each panel and control on the screen. It is null for a control that the user has changed.
  const shown = {};
  const noAnswer = host.noAnswer ?? NO_ANSWER;
  const closing = new AbortController(), buttonsUp = watchPresses(closing.signal);
  let running = null, patches = {}, lastReply = null;

  // Gives the reply. It gives null for a refusal, and for slow work that is no longer `wanted`.
  // Such work goes on until it is in another's way, unless the user has `cancelled` it.
  async function ask(name, details = {}, options = {}) {
    const { wanted = () => true, cancelled = () => false, waiting, refused = (text) => messages.add("problem", text) } = options;
    const asker = uniqueName();
    let waited = false;
    try {
      while (!closing.signal.aborted) {
        const reply = await host.call({ ask: name, with: details, asker });
        await buttonsUp(); // Drawing the reply may replace the button, and its click would be lost.
        if (reply.error) return refused(reply.error), null;
        if (!reply.pending) return reply;
        if (!wanted() || cancelled()) break;
        waited = !waiting;
        (waiting ?? messages.wait)(...progressOf(reply.pending));
        await sleep(250);
      }
      await host.call({ ask: "give_up", with: { asker, at_once: cancelled() } });
    } catch {
      refused(noAnswer);
    } finally {
      if (waited) messages.wait();
    }
    return null;
  }

  // A step is `{action, control, file}` or `{state}`. It replaces a waiting step that it would undo anyway.
  function enqueue(step) {
    if (!running && step.action) messages.clearOld();
    if (queue.length && replaces(step, queue.at(-1))) queue.pop();
    queue.push(step);
    running ??= Promise.resolve().then(runQueue);
  }

  const replaces = (later, earlier) => (later.action ? later.control && later.control === earlier.control : !earlier.action && !earlier.state);

  async function runQueue() {
    try {
      while (queue.length) await run(queue.shift());
    } finally {
      running = null;
    }
  }

  async function run(step) {
    let { action = [], file } = step;
    if (file) {
      messages.wait(`Reading ${file.name}…`);
      const uploaded = await host.upload(file).catch(() => messages.add("problem", `${file.name} could not be uploaded. ${noAnswer}`));
      if (!uploaded) return messages.wait();
      action = [...action, uploaded];
    }
    const held = [step, ...queue].map(({ control }) => control).filter((name) => shown[name] === null);
    const details = { state: step.state ?? session.state, action, shown: { ...shown }, held };
    patches = {};
    const reply = await ask("act", details, { wanted: () => !queue.some((later) => later.state || replaces(later, step)) });
    if (file) messages.wait();
    if (!reply) return;
    receive(reply);
    if (host.showControls && Object.keys(reply.controls).length) {
      await host.showControls(reply.controls);
      Object.assign(shown, reply.shown); // This has overwritten whatever the user did to them meanwhile.
    }
  }

  function receive(reply) {
    session.state = { ...reply.state, ...patches };
    Object.assign(shown, reply.shown);
    for (const [name, html] of Object.entries(reply.panels)) {
      panels[name] = html;
      panelShowers[name]?.(html);
    }
    for (const [name, description] of Object.entries(reply.controls)) showControl(name, description);
    if (reply.message) messages.add("problem", reply.message);
    if (reply.loading) session.loading ??= ask("finish_loading").then((done) => done && session.show(null));
    draw((lastReply = reply));
    listeners.forEach((listen) => listen(reply, !queue.length));
  }

  function showControl(name, description) {
    descriptions[name] = description;
    if (!controls[name]) groups[description.group]?.append(session.control(name));
    const slot = controls[name];
    if (!slot) return;
    if (!slot.show) {
      const [element, show] = CONTROL_BUILDERS[description.kind](description, (value) => session.set(name, value));
      Object.assign(fill(slot, element), { show });
    }
    slot.hidden = !description.visible;
    slot.show(description);
  }

  const session = {
    state: null,
    messages,
    ask,
    receive,
    close: () => closing.abort(),
    // A promise that the actions so far have taken effect.
    settled: async () => await running,

    act: (...action) => enqueue({ action }),
    // For a drag: of several such actions that wait their turn, only the last is sent.
    actLatest: (...action) => enqueue({ action, control: action[0] }),
    set(control, value) {
      shown[control] = null;
      enqueue({ action: [...descriptions[control].action, value], control });
    },
    // Runs the action once for each file, so that each refused file gets its own message. Landmarks follow their photo.
    addFiles(files, action) {
      const isLandmarks = ({ name }) => /\.(pts|tem)$/i.test(name);
      for (const file of files.toSorted((a, b) => isLandmarks(a) - isLandmarks(b))) {
        if (file.size <= host.maxUpload) enqueue({ action, file });
        else messages.add("problem", `${file.name} is larger than ${host.maxUpload / 1e6} MB: ${host.tooLarge}`);
      }
    },
    // Shows another state, or with null, the present one again.
    show(state, warnings = []) {
      enqueue({ state });
      warnings.forEach((text) => messages.add("problem", text));
    },
    // Changes the state without asking Python.
    patch(changes) {
      session.state = { ...session.state, ...changes };
      Object.assign(patches, changes);
      host.patched?.(changes);
    },
    // The request is sent after the actions before it, with the state that they give.
    async download(name, details = {}, { withState = true } = {}) {
      await running;
      messages.wait("Preparing the file…");
      const reply = await ask(name, withState ? { state: session.state, ...details } : details);
      messages.wait();
      if (reply?.file) saveFile(reply.file, reply.content ?? bytesOf(reply.data));
      if (reply?.message) messages.add("notice", reply.message);
    },

    // `listen(reply, isLast)` hears each reply, and whether no action is waiting behind it.
    onReply(listen) {
      listeners.push(listen);
      if (lastReply) listen(lastReply, true);
    },

    // Elements that the session keeps up to date. A panel is HTML in which Python has escaped users' text.
    onPanel(name, show) {
      panelShowers[name] = show;
      if (name in panels) show(panels[name]);
    },
    panel(name) {
      const element = el(".st-panel");
      session.onPanel(name, (html) => (element.innerHTML = html));
      return element;
    },
    control: (name, { labelled = true } = {}) => (controls[name] = el(labelled ? "span.st-control" : "span.st-control.st-unlabelled")),
    group: (name, element = el("span.st-control")) => (groups[name] = element),
    downloadButton: (text, ...request) => button(text, () => session.download(...request)),
    saveButtons: () => el(".st-keep", {}, ["Save view", "Save as figure"].map((text, at) => session.downloadButton(text, "save", { with_figure: at > 0 }))),
    // A button in a panel names its action in `data-action`.
    runActionsIn(element) {
      element.addEventListener("click", ({ target }) => {
        const action = target.closest("[data-action]")?.dataset.action; // the click may land on a picture in it
        if (action) session.act(...JSON.parse(action));
      });
    },
  };
  return session;
}
