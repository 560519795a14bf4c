// Gradio as the host of a page. Gradio supplies `element`, `server`, `trigger` and `upload`; binding.py
// supplies `settings`.

const slot = pageSlot(settings.key);
let controlsUpdated;

const host = {
  call: (request) => server.answer({ ...request, key: settings.key }),
  targets: settings.targets,
  maxUpload: settings.maxUpload,
  tooLarge: "save a smaller copy.",
  upload: async (file) => ({ upload: file.name, path: file.path ?? (await upload(file)).path }),
  send: ({ page, action }, image) => trigger("click", { target_page: page, action, image }),
};

// Only an event in Python can change the choices of a Gradio component.
function showControls(controls) {
  return new Promise((resolve) => {
    controlsUpdated = resolve;
    trigger("submit", { controls });
  });
}

// A page whose layout is made of Gradio's components.
function mountNative() {
  const session = openSession({ ...host, showControls }, () => {}), root = element.closest(".page"), { addFiles } = session;
  fill(element, el(".st.st-floating", {}, session.messages.element));
  session.runActionsIn(root);
  acceptFiles(root, async (files, target) => {
    const drops = await slot.layout, [, action] = drops.find(([selector]) => target.closest(selector)) ?? drops[0];
    addFiles(files, action);
  });
  return Object.assign(session, {
    controlsUpdated: () => controlsUpdated(),
    addFiles: (files, action) => addFiles(files.map(({ orig_name, path, size }) => ({ name: orig_name, path, size })), action),
    async paste(action) {
      const items = await navigator.clipboard.read().catch(() => []);
      const isImage = (type) => type.startsWith("image/"), item = items.find(({ types }) => types.some(isImage));
      if (!item) return session.messages.add("problem", "No picture could be read from the clipboard: copy one, or press Ctrl-V.");
      const picture = await item.getType(item.types.find(isImage));
      addFiles([new File([picture], `clipboard.${picture.type.split("/")[1]}`)], action);
    },
  });
}

// A page that Python has not prepared yet gets its components now.
async function firstReply(session) {
  if (settings.first || !settings.native) return settings.first;
  const first = await session.ask("prepare");
  if (first) trigger("select"), await slot.layout;
  return first && { ...first, panels: {} };
}

async function start() {
  Object.assign(slot, { memory: settings.memory, isShown: () => element.closest(".page")?.offsetParent });
  const session = settings.native ? mountNative() : mount(element, host), first = await firstReply(session);
  if (settings.native && !first) return;
  const remembered = JSON.parse(sessionStorage.getItem(settings.memory));
  if (first) session.receive(first);
  if (remembered) session.state = remembered;
  if (remembered || !first) session.show(null);
  slot.session = session;
  slot.waiting.splice(0).forEach((use) => use(session));
}

start();
