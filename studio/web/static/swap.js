// The swap page, for notebooks. Its results are HTML that Python has escaped.

function mount(root, host) {
  const line = lineTo(host);
  let state = {};
  const change = (changes) => ((state = { ...state, ...changes }), line.clear(), host.changed(state), draw());

  const pickers = ["appearance", "geometry"].map((slot, at) => {
    const take = async ([file]) => {
      const reply = await line.upload(file);
      if (reply) change({ [slot]: reply.photo });
    };
    const shown = el(".st-probe"), letter = "AB"[at];
    const buttons = [samplesButton(line, "Pick…", (photo) => change({ [slot]: photo })), fileButton("Upload…", take)];
    const element = el("aside", {}, el("h2", {}, "Face ", el(`span.tag.tag-${letter}`, {}, letter)), shown, el(".st-line", {}, buttons));
    acceptDrops(element, take);
    return { element, shown };
  });
  const downloads = [false, true].map((backward) => {
    const save = ([text, suffix]) => line.fileButton(text, "picture", () => ({ state, backward, suffix }));
    return el(".st-line", {}, [["Download PNG", ".png"], ["Animation", ".gif"]].map(save));
  });
  const results = el("div"), amount = slider("Amount", [0, 1, 1], (value) => change({ amount: value })), amountText = el("b");
  const regions = ticks("Regions", (value) => change({ regions: value }));
  const overlays = ticks("Overlays", (value) => change({ overlays: value }));
  const stage = el("section", {}, results, el(".st-halves", {}, downloads));
  const body = el(
    ".st-stack",
    { hidden: true },
    el(".st-swap", {}, pickers[0].element, stage, pickers[1].element),
    el(".st-bar", {}, el(".st-field", {}, el("span", {}, "Amount"), amount, amountText), regions, overlays, el(".st-actions", {}, line.saveButtons(() => state))),
  );
  fill(root, el(".st.studio-panels", {}, line.strip, body));

  const draw = oneAtATime(async () => {
    const reply = await line.ask("show", { state });
    if (!reply) return;
    body.hidden = false;
    results.innerHTML = reply.html;
    reply.faces.forEach(({ name, image }, at) => fill(pickers[at].shown, el("img", { src: image, alt: name }), el("p.st-quiet", {}, name)));
    [amount.min, amount.max, amount.step] = reply.choices.amount;
    amount.set(state.amount);
    fill(amountText, state.amount.toFixed(2));
    regions.set(state.regions, reply.choices.regions);
    overlays.set(state.overlays, reply.choices.overlays);
  });

  return { show: (next) => ((state = next), draw()), close: () => (line.open = false) };
}
