// The neighbours page: a probe, and a row of its nearest images for each code.

function mount(root, host) {
  const session = openSession(host, draw), { control, act } = session;
  const probes = []; // each probe so far, for the Back button
  const uploader = (action) => (files) => session.addFiles(files, [action]);

  const back = button("Back", () => probes.length > 1 && (probes.pop(), act("set_probe", probes.at(-1))), { disabled: true });
  const matches = el(".st-matches");
  const search = el("input", { type: "search", placeholder: "Find by name or label", ariaLabel: "Find by name or label", title: QUERY_HELP });
  search.oninput = oneAtATime(() => showMatches(search.value.trim(), []));
  const nobodyLeftOut = el("p.st-message", { hidden: true, role: "status" }, "Nobody is left out, because the studio does not know who the probe is.");

  const summary = el("p.st-summary"), probe = el(".st-probe"), second = el(".st-second");
  const above = el(".st-rows"), below = el(".st-rows"), blendCards = el(".st-cards"), blendTitle = el("span.st-quiet");
  const blend = ["blended 0", "blend", "blended 1"].map((name) => control(name, { labelled: false }));
  const references = control("references");
  const body = el(
    ".st-neighbours",
    { hidden: true },
    el(
      "aside",
      {},
      el("h3", {}, "Probe"),
      probe,
      el(".st-line", {}, fileButton("My photo…", uploader("set_probe")), button("Random", () => act("random_probe")), back),
      nobodyLeftOut,
      search,
      matches,
      el(".st-line", {}, button("Copies across splits", showCopies)),
    ),
    el("section", {}, above, el(".st-row.st-blend", {}, el(".st-line", {}, el("h3", {}, "blend"), blend, second, blendTitle), blendCards), below),
  );
  const settings = ["model", "k", "label", "among", "other_people"].map((name) => control(name));
  const bar = el(".st-bar", { hidden: true }, summary, settings, references, el(".st-actions", {}, session.saveButtons()));
  fill(root, el(".st", {}, bar, session.messages.element, body));
  acceptFiles(body, uploader("set_probe"));

  // `earlier` are the cards that are shown already.
  async function showMatches(text, earlier) {
    if (!text) return fill(matches);
    const say = (words) => el("p.st-quiet", { role: "status" }, words);
    const reply = await session.ask("find", { text, model: session.state.model, start: earlier.length }, { refused: (why) => fill(matches, say(why)) });
    if (!reply || text !== search.value.trim()) return;
    const cards = [...earlier, ...reply.cards.map(memberCard)], left = reply.count - cards.length;
    const more = left > 0 && button(`Show more (${left.toLocaleString("en")} left)`, () => showMatches(text, cards));
    fill(matches, say(reply.count ? `${counted(reply.count, "image")} found` : "Nothing matches."), cards, more);
    if (earlier.length) cards[earlier.length].firstChild.focus();
  }

  async function showCopies({ currentTarget: anchor }) {
    const { model } = session.state, reply = await session.ask("copies", { model });
    if (!reply) return;
    const pick = (card) => cardOf({ ...card, caption: card.name }, { onclick: () => (dialog.hidePopover(), act("set_probe", card.subject)) });
    const pairs = reply.pairs.map(({ cards, text }) => el(".st-pair", {}, cards.map(pick), text));
    const title = reply.count ? `${counted(reply.count, "held-out image")} with a copy in another split` : "No copy crosses a split.";
    const save = reply.count > 0 && session.downloadButton("Download CSV", "copies_csv", { model }, { withState: false });
    const dialog = popUp(anchor, el(".st-dialog", { role: "dialog", tabIndex: -1 }, el(".st-line", {}, el("h3", {}, title), save), pairs));
    dialog.focus();
  }

  function menuFor(card) {
    const take = [`Take ${session.state.blended[1]} from this image`, () => act("set_second", card.subject)];
    return [take, ...sendItems(host, card, session.state.model, "neighbours")];
  }

  function memberCard(card) {
    return cardOf(card, { onclick: () => act("set_probe", card.subject), hint: "Click to make it the probe", menu: menuFor(card) });
  }

  function cardsOf(row) {
    const { among } = session.state;
    const none = among ? `No other image has the labels or the name “${among}”.` : "There is no other image to show.";
    return row.cards.length ? row.cards.map(memberCard) : el("p.st-quiet", {}, none);
  }

  function rowOf(row) {
    const note = row.kind === "reference" && el("span.st-quiet", {}, "raw, with no model");
    const element = el(".st-row", {}, el(".st-line", {}, el("h3", {}, row.title), note), el(".st-cards", {}, cardsOf(row)));
    element.dataset.code = row.title;
    return element;
  }

  function secondOf(card) {
    if (!card) return fileButton("from another photo…", uploader("set_second"));
    const drop = button("×", () => act("set_second", null), { ariaLabel: "Take both codes from the probe" });
    return ["from", pictureOf(card), el("span", { title: card.name }, card.name), drop];
  }

  function draw(reply) {
    const rowsOf = (kind) => reply.rows.filter((row) => row.kind === kind), { name, label, subject } = reply.probe;
    if (!same(subject, probes.at(-1))) probes.push(subject);
    bar.hidden = body.hidden = false;
    nobodyLeftOut.hidden = !reply.nobody_left_out;
    back.disabled = probes.length < 2;
    fill(summary, summaryOf(session, reply.summary));
    fill(probe, cardOf({ ...reply.probe, caption: name }, { menu: menuFor(reply.probe) }), label !== name && el("p.st-quiet", {}, label));
    fill(second, secondOf(reply.second));
    body.style.setProperty("--rows", reply.rows.length);
    body.style.setProperty("--k", reply.state.k);
    fill(above, rowsOf("code").map(rowOf));
    fill(blendTitle, rowsOf("blend")[0].title);
    fill(blendCards, cardsOf(rowsOf("blend")[0]));
    const justTicked = references.contains(document.activeElement) && !below.childElementCount;
    fill(below, rowsOf("reference").map(rowOf));
    if (justTicked) below.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  return session;
}
