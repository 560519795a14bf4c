// A notebook as the host of a page, through anywidget. The widget in Python holds the state.

function base64Of(file) {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onerror: reject, onload: () => resolve(reader.result.split(",")[1] ?? "") });
    reader.readAsDataURL(file);
  });
}

export default {
  render({ model, el: root }) {
    // One widget may be shown in several places, so each names itself in its messages.
    const me = Math.random().toString(36).slice(2), waiting = new Map();
    let count = 0;
    const call = (request, extra) => new Promise((resolve) => {
      waiting.set(++count, resolve);
      model.send({ from: me, number: count, request, ...extra });
    });
    const stage = el("div"), idle = el("p.st.st-quiet", {}, "Waiting for the kernel. If it has restarted, run this cell again.");
    fill(root, idle, stage);
    const session = mount(stage, {
      call,
      patched: (patch) => call({ ask: "act", with: {} }, { patch }),
      upload: async (file) => ({ upload: file.name, data: await base64Of(file) }),
      maxUpload: 7e6, // Jupyter's server drops a message of over 10 MB.
      tooLarge: "give its path from Python instead.",
    });
    const listen = (message) => {
      if (message.redraw && message.from !== me) session.show(null);
      if (message.to !== me) return;
      idle.remove();
      waiting.get(message.number)?.(message.reply);
      waiting.delete(message.number);
    };
    model.on("msg:custom", listen);
    session.show(null);
    return () => (model.off("msg:custom", listen), session.close());
  },
};
