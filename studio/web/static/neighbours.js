// The neighbours page: a probe, and a row of its nearest images for each code.

function mount(root, host) {
  const line = lineTo(host), earlier = [];
  let state = {}, shown = null;

  const change = (changes) => {
    if (changes.probe && state.probe) earlier.push(state.probe);
    state = { ...state, ...changes };
    line.clear();
    draw();
  };
  const setter = (name) => (value) => change({ [name]: value });
  const uploader = (name) => async ([file]) => {
    const photo = await line.upload(file, state.model);
    if (photo) change({ [name]: photo });
  };

  const model = choice("Model", setter("model"));
  const count = numberBox("Neighbours", [1, 50, 1], setter("k"));
  const label = choice("Label", setter("label"));
  const strangers = tick("Other people only", setter("other_people"));
  const references = tick("References", setter("references"), "Also search by raw landmarks and raw pixels, with no model");
  const blended = [0, 1].map((at) =>
    choice(at ? "Second code" : "First code", (code) => {
      const swapped = code === state.blended[1 - at];
      change({ blended: swapped ? state.blended.toReversed() : state.blended.with(at, code) });
    }, { quiet: true }),
  );
  const blend = slider("Blend", [0, 1, 0.05], setter("blend"));
  const back = button("Back", () => ((state = { ...state, probe: earlier.pop() }), draw()), { disabled: true });
  const random = button("Random", async () => {
    const probe = await line.ask("random", { model: state.model });
    if (probe) change({ probe });
  });
  const matches = el(".st-matches");
  const search = el("input", { type: "search", placeholder: "Find by name or label", ariaLabel: "Find by name or label" });
  search.oninput = oneAtATime(async () => {
    const text = search.value.trim();
    const cards = text && (await line.ask("search", { text, model: state.model }))?.cards;
    const found = (cards || []).map((card) => memberCard(card));
    fill(matches, found.length ? found : text && el("p.st-quiet", {}, "Nothing matches."));
  });

  const summary = el("p.st-summary"), probe = el(".st-probe"), second = el(".st-second");
  const above = el(".st-rows"), below = el(".st-rows"), blendCards = el(".st-cards"), blendTitle = el("span.st-quiet");
  const body = el(
    ".st-neighbours",
    { hidden: true },
    el(
      "aside",
      {},
      el("h3", {}, "Probe"),
      probe,
      el(".st-line", {}, fileButton("My photo…", uploader("probe")), random, back),
      search,
      matches,
    ),
    el(
      "section",
      {},
      above,
      el(
        ".st-row.st-blend",
        {},
        el(".st-line", {}, el("h3", {}, "blend"), blended[0], blend, blended[1], second, blendTitle),
        blendCards,
      ),
      below,
    ),
  );
  const bar = el(".st-bar", { hidden: true }, summary, model, count, label, strangers, references, el(".st-actions", {}, line.saveButtons(() => state)));
  fill(root, el(".st", {}, bar, line.strip, body));
  acceptDrops(body, uploader("probe"));

  function actionsFor(card) {
    const take = [`Take ${state.blended[1]} from this image`, () => change({ second: subjectOf(card) })];
    return [take, ...sendActions(host, card, state.model, "neighbours")];
  }

  function memberCard(card) {
    return cardOf(card, { onclick: () => change({ probe: subjectOf(card) }), hint: "Click to make it the probe", actions: actionsFor(card) });
  }

  function cardsOf(row) {
    return row.cards.length ? row.cards.map(memberCard) : el("p.st-quiet", {}, "There is no other image to show.");
  }

  function rowOf(row) {
    const note = row.kind === "reference" && el("span.st-quiet", {}, "raw, with no model");
    const element = el(".st-row", {}, el(".st-line", {}, el("h3", {}, row.title), note), el(".st-cards", {}, cardsOf(row)));
    element.dataset.code = row.title;
    return element;
  }

  function secondOf(card) {
    if (!card) return fileButton("from another photo…", uploader("second"));
    const drop = button("×", () => change({ second: null }), { ariaLabel: "Take both codes from the probe" });
    return ["from", pictureOf(card), el("span", { title: card.name }, card.name), drop];
  }

  const draw = oneAtATime(async (outdated) => {
    // A refused change is undone. A reply that is already out of date is still shown, or a slider would lag.
    shown = (await line.ask("show", { state }, { patient: () => !outdated() })) ?? shown;
    if (!shown) return;
    if (!outdated()) host.changed((state = shown.state));
    show(shown);
  });

  function show(reply) {
    const settled = reply.state, of = (kind) => reply.rows.filter((row) => row.kind === kind);
    bar.hidden = body.hidden = false;
    fill(summary, summaryOf(line, reply, settled.model));
    model.set(state.model, [...reply.models.entries()]);
    count.set(state.k);
    label.set(state.label, reply.columns);
    strangers.set(state.other_people);
    strangers.box.disabled = !reply.people;
    strangers.title = reply.people ? "Leave out the probe's own person" : "This collection does not say who is who";
    references.set(state.references);
    blended.forEach((control, at) => control.set(state.blended[at], reply.codes));
    blend.set(state.blend);
    back.disabled = !earlier.length;
    fill(probe, cardOf({ ...reply.probe, label: reply.probe.name }, { actions: actionsFor(reply.probe) }), reply.probe.label !== reply.probe.name && el("p.st-quiet", {}, reply.probe.label));
    fill(second, secondOf(reply.second));
    body.style.setProperty("--rows", reply.rows.length);
    body.style.setProperty("--k", settled.k);
    fill(above, of("code").map(rowOf));
    fill(blendTitle, of("blend")[0].title);
    fill(blendCards, cardsOf(of("blend")[0]));
    const justTicked = document.activeElement === references.box && !below.childElementCount;
    fill(below, of("reference").map(rowOf));
    if (justTicked) below.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  return {
    show(changes, news = []) {
      change(changes);
      if (news.length) line.say("problem", news.join(" "));
    },
    close: () => (line.open = false),
  };
}
