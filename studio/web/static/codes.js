// The codes page, for notebooks. Its pictures are HTML that Python has escaped.

function mount(root, host) {
  const line = lineTo(host), codes = ["d", "s", "l"];
  let state = {}, acts = [], sliders = null;
  const act = (...what) => (acts.push(what), line.clear(), draw());
  const setter = (name) => (value) => act("set", name, value);
  const addFiles = (files) => line.uploadAll(files.slice(0, 10), 0, (photos) => photos.forEach((photo) => act("add", photo)));
  const saver = (text, name) => line.fileButton(text, "picture", () => ({ state, name }));

  const tray = el("div", { onclick: ({ target }) => target.dataset.act && act(target.dataset.act, Number(target.dataset.place)) });
  const showing = choice("Show", setter("showing")), stage = el("div"), attributes = el(".st-attributes");
  const blended = choice("Interpolate", setter("blended")), towards = choice("towards", setter("towards"));
  const amount = slider("Interpolate by", [0, 1, 0.01], setter("amount"));
  const zeroed = ticks("Zero a code", setter("zeroed")), onPhoto = tick("Also apply the change to the photo", setter("with_photo"));
  const axes = [ticks("d along the top", setter("top")), ticks("s and l down the side", setter("side"))];
  const controls = {
    mix: el(
      ".st-stack",
      {},
      attributes,
      el(".st-line", {}, button("Back to the predicted s", () => act("set", "s", null))),
      el(".st-line", {}, blended, towards, amount),
      zeroed,
      onPhoto,
      el(".st-line", {}, el("span.st-quiet", {}, "Download"), saver("mix", "mix"), saver("photo", "photo"), saver("reconstructions", "rebuilt")),
    ),
    grid: el(".st-stack", {}, axes, el(".st-line", {}, saver("Download grid", "grid"))),
  };
  const adders = [samplesButton(line, "Add a sample…", (photo) => act("add", photo)), fileButton("Add my own…", addFiles, { multiple: true })];
  const body = el(
    ".st-stack",
    { hidden: true },
    el(".st-bar", {}, showing, el(".st-line", {}, adders), el(".st-actions", {}, line.saveButtons(() => state))),
    el(".st-codes", {}, el(".st-stack", {}, tray, stage), Object.values(controls)),
  );
  fill(root, el(".st.studio-panels", {}, line.strip, body));
  acceptDrops(body, addFiles);

  const draw = oneAtATime(async (outdated) => {
    const asked = state, done = acts.splice(0), reply = await line.ask("show", { state, acts: done });
    if (!reply || state !== asked) return;
    state = reply.state;
    if (done.length) host.changed(state);
    body.hidden = false;
    tray.innerHTML = reply.tray;
    stage.innerHTML = reply.html;
    if (outdated()) return;
    for (const [name, element] of Object.entries(controls)) element.hidden = name !== state.showing;
    const letters = [...reply.letters.entries()];
    showing.set(state.showing, [["mix", "the mix"], ["grid", "the swap grid"], ["leaks", "what leaks"]]);
    blended.set(state.blended, codes);
    towards.set(state.towards, letters);
    amount.set(state.amount);
    zeroed.set(state.zeroed, codes);
    onPhoto.set(state.with_photo);
    axes.forEach((axis, at) => axis.set(reply.axes[at], letters));
    sliders ??= reply.sliders.map(([place, name, , effect]) => {
      const input = slider(name, reply.range, (value) => act("slide", place, value)), number = el("b");
      attributes.append(el("span", { title: name }, name), input, number, el(effect.includes("weak") ? "small.st-weak" : "small", {}, effect));
      return (value) => (input.set(value), fill(number, value.toFixed(2)));
    });
    reply.sliders.forEach(([, , value], at) => sliders[at](value));
  });

  return { show: (next) => ((state = next), draw()), close: () => (line.open = false) };
}
