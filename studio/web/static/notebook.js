// A notebook as the host of a page's script, through anywidget.

export default {
  render({ model, el: root }) {
    const me = Math.random().toString(36).slice(2), waiting = new Map();
    let count = 0;
    const call = (request) => new Promise((resolve) => {
      waiting.set(++count, resolve);
      model.send({ from: me, number: count, request });
    });
    const stage = el("div"), idle = el("p.st.st-quiet", {}, "Waiting for the kernel. If it has restarted, run this cell again.");
    fill(root, idle, stage);
    const page = mount(stage, {
      call,
      changed: (state) => model.send({ from: me, state }),
      maxUpload: 7e6, // Jupyter's server drops a message of over 10 MB
      tooLarge: "give its path from Python instead.",
    });
    const listen = (message) => {
      if (message.state && message.from !== me) idle.remove(), page.show(message.state);
      if (message.to !== me) return;
      waiting.get(message.number)?.(message.reply);
      waiting.delete(message.number);
    };
    model.on("msg:custom", listen);
    call({ ask: "state" }).then((state) => listen({ state }));
    return () => (model.off("msg:custom", listen), page.close());
  },
};
