// The swap page, for notebooks.

function mount(root, host) {
  const session = openSession(host, () => (body.hidden = false));

  function picker(slot, letter) {
    const upload = (files) => session.addFiles(files, ["set_photo", slot]);
    const element = el(
      "aside",
      {},
      el("h2", {}, "Face ", el(`span.tag.tag-${letter}`, {}, letter)),
      session.panel(`photo ${letter}`),
      session.control(`face ${letter}`, { labelled: false }),
      el(".st-line", {}, samplesButton(session, "Pick…", "set_photo", slot), fileButton("Upload…", upload)),
      button("Edit landmarks", () => session.act("open_editor", slot)),
      fileButton("Load .pts or .tem…", (files) => session.addFiles(files, ["set_landmarks", slot])),
    );
    acceptFiles(element, upload);
    return element;
  }

  function downloads(slot) {
    const kinds = [["Download PNG", ".png"], ["Animation", ".gif"]];
    return el(".st-line", {}, kinds.map(([text, suffix]) => session.downloadButton(text, "download", { slot, suffix })));
  }

  const results = el("section", {}, session.panel("results"), el(".st-halves", {}, downloads("appearance"), downloads("geometry")));
  const body = el(
    ".st-stack.st-swap-page",
    { hidden: true },
    el(".st-swap", {}, landmarkEditor(session), picker("appearance", "A"), results, picker("geometry", "B")),
    el(".st-bar", {}, session.group("amounts"), el(".st-actions", {}, session.saveButtons())),
    el(".st-bar", {}, session.group("settings")),
  );
  session.runActionsIn(body);
  fill(root, el(".st.studio-panels", {}, session.messages.element, body));
  return session;
}
