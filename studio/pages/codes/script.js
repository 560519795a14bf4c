// The codes page, for notebooks.

function mount(root, host) {
  const session = openSession(host, draw), { control, panel } = session;
  const addFiles = (files) => session.addFiles(files, ["edit_photo"]);
  const download = (text, name) => session.downloadButton(text, "download", { name });

  const panels = { mix: panel("mix"), grid: panel("grid"), leaks: panel("leaks"), traversals: panel("traversals") };
  const reset = button("", () => session.act("reset_attributes")), photo = download("photo", "photo");
  const controls = {
    mix: el(
      ".st-stack",
      {},
      session.group("attributes", el(".st-attributes")),
      el(".st-line", {}, reset),
      el(".st-line", {}, control("blended"), control("towards"), control("amount")),
      control("zeroed"),
      control("with_photo"),
      el(".st-line", {}, el("span.st-quiet", {}, "Download"), photo, download("mix", "mix"), download("reconstructions", "rebuilt")),
    ),
    grid: el(".st-stack", {}, control("top"), control("side"), el(".st-line", {}, download("Download grid", "grid"))),
  };
  const adders = [samplesButton(session, "Add a sample…", "add_photo"), fileButton("Add my own…", addFiles, { multiple: true })];
  const body = el(
    ".st-stack",
    { hidden: true },
    el(".st-bar", {}, control("showing"), el(".st-line", {}, adders), el(".st-actions", {}, session.saveButtons())),
    el(".st-codes", {}, el(".st-stack", {}, panel("tray"), Object.values(panels)), Object.values(controls)),
  );
  fill(root, el(".st.studio-panels", {}, session.messages.element, body));
  session.runActionsIn(body);
  acceptFiles(body, addFiles);

  function draw({ state, has_dsl, has_photo }) {
    reset.textContent = has_dsl ? "Back to the predicted s" : "Reset the sliders";
    photo.hidden = !has_photo;
    body.hidden = false;
    for (const [name, element] of [panels, controls].flatMap(Object.entries)) element.hidden = name !== state.showing;
  }

  return session;
}
