// A notebook as the host of a page, through anywidget. The widget in Python holds the state.

function base64Of(file) {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onerror: reject, onload: () => resolve(reader.result.split(",")[1] ?? "") });
    reader.readAsDataURL(file);
  });
}

const KERNEL_GONE = "This widget has lost its kernel, which has restarted or stopped: run its cell again.";
const PATIENCE = 1500; // milliseconds without an answer, after which the pictures are marked as old

export default {
  async render({ model, el: root }) {
    const line = await model.widget_manager.get_model(model.get("_line_id")); // see `_Line` in base.py
    // One widget may be shown in several places, so each names itself in its messages.
    const me = uniqueName(), waiting = new Map();
    let count = 0, overdue = null;
    const call = (request, extra) => new Promise((resolve, reject) => {
      if (!line.comm_live) return reject();
      waiting.set(++count, { resolve, reject });
      overdue ??= setTimeout(() => showWaiting(true), PATIENCE);
      line.send({ from: me, number: count, request, ...extra });
    });
    const stage = el("div"), idle = el("p.st.st-quiet", {}, "Waiting for the kernel, which is working on this or running a cell.");
    function showWaiting(isWaiting) {
      stage.classList.toggle("st-stale", isWaiting && session.state !== null);
      if (isWaiting) return root.append(idle);
      clearTimeout(overdue);
      overdue = null;
      idle.remove();
    }
    // Otherwise a key typed in a control runs a command of the notebook. The focused element itself needs the mark.
    root.addEventListener("focusin", ({ target }) => (target.dataset.lmSuppressShortcuts = "true"));
    root.style.position = "relative";
    fill(root, stage, idle);
    const session = mount(stage, {
      call,
      noAnswer: KERNEL_GONE,
      patched: (patch) => call({ ask: "act", with: {} }, { patch }).catch(() => session.messages.add("problem", KERNEL_GONE)),
      upload: async (file) => ({ upload: file.name, data: await base64Of(file) }),
      maxUpload: 7e6, // Jupyter's server drops a message of over 10 MB.
      tooLarge: "give its path from Python instead.",
    });
    const listen = (message) => {
      if (message.redraw && message.from !== me) session.show(null);
      if (message.to !== me) return;
      waiting.get(message.number)?.resolve(message.reply);
      waiting.delete(message.number);
      if (!waiting.size) showWaiting(false);
    };
    const checkKernel = () => {
      if (line.comm_live) return;
      showWaiting(false);
      waiting.forEach(({ reject }) => reject());
      session.messages.add("problem", KERNEL_GONE);
    };
    line.on("msg:custom", listen).on("comm_live_update", checkKernel);
    checkKernel();
    session.show(null);
    return () => (line.off("msg:custom", listen).off("comm_live_update", checkKernel), session.close());
  },
};
