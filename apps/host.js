// Gradio as the host of a page's script. Gradio supplies `element`, `server` and `trigger`.
const box = ((window.studioPages ??= {})[settings.name] ??= {});
box.page?.close();
box.page = mount(element, {
  ...settings,
  tooLarge: "save a smaller copy.",
  call: (request) => server.answer(request),
  changed: (state) => (box.state = state),
  send: (sent) => trigger("click", { sent }),
});
box.page.show({ ...box.state, ...box.waiting?.state }, box.waiting?.news);
box.waiting = null;
