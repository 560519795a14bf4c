// The map page: two linked maps, and the list of what is selected in them. An image is named by its index.

const MOST_LISTED = 120;
const TOOLS = [["lasso", "lasso"], ["box", "select"], ["pan", "pan"], ["zoom", "zoom"]];
const TRUST_HELP = "From 0 to 1: how far each point's ten nearest in the map are also near it in the code";

// One copy of Plotly serves every map in the document. It is loaded without the host's module loader.
// No map waits for another's request: that map may be cleared, or its kernel busy, and never be answered.
async function loadPlotly(session) {
  const reply = !globalThis.studioPlotly && (await session.ask("plotly"));
  if (reply && !globalThis.studioPlotly) {
    const module = { exports: {} };
    new Function("module", "define", reply.source)(module);
    globalThis.studioPlotly = module.exports;
  }
  return globalThis.studioPlotly;
}

function mount(root, host) {
  const session = openSession(host, receive), { control } = session, live = !host.offline;
  const cardCache = new Map();
  let photos = [], colouring = null, colouredBy = null, tool = "lasso", hovered = null, listVersion = 0, loading = null;

  // A selection can be large, and the points and the colours do not depend on it.
  const unselected = () => ({ ...session.state, selection: [] });
  // What the places of one map's points depend on.
  const layoutOf = (at) => JSON.stringify([session.state.sides[at].model, session.state.sides[at].code, session.state.settings]);
  // A request that fails is made again at the next drawing.
  const plotly = () => host.plotly ?? (loading ??= loadPlotly(session).then((Plotly) => Plotly ?? (loading = null)));

  async function cardsAt(indices, at) {
    const model = session.state.sides[at].model, key = (index) => `${model} ${index}`;
    if (cardCache.size > 20_000) cardCache.clear();
    const lacking = indices.filter((index) => !cardCache.has(key(index)));
    const reply = lacking.length && (await session.ask("cards", { indices: lacking, model }));
    for (const card of reply?.cards ?? []) cardCache.set(key(card.subject), card);
    return indices.map((index) => cardCache.get(key(index)));
  }

  const [tools, showTool] = CONTROL_BUILDERS.select({ label: "Drag" }, (value) => ((tool = value), restyle()));
  showTool({ value: tool, choices: TOOLS });
  const addPhotos = (files) => session.addFiles(files, ["add_photo"]);
  const removePhotos = button("Remove photos", () => session.act("set_photos", []));
  const summary = el("p.st-summary"), legend = el(".st-legend"), tooltip = el(".st-tooltip", { popover: "manual" });
  const finder = el("input", { type: "search", placeholder: "Find by name or label", ariaLabel: "Find by name or label", title: QUERY_HELP });
  finder.onkeydown = ({ key }) => void (key === "Enter" && session.act("select_matching", finder.value));
  const namer = el("input", { type: "text", placeholder: "glasses, or hair = red", ariaLabel: "Name of the selection" });
  const nameSelection = () => session.act("name_selection", namer.value);
  namer.onkeydown = ({ key }) => void (key === "Enter" && nameSelection());
  const naming = el(".st-line", { hidden: true }, namer, button("Name it", nameSelection, { title: "Make the selection a label" }));
  const about = el(".st-line"), names = el(".st-actions");
  const listHead = el(".st-line", {}, live && finder, about, live && [naming, names]), list = el(".st-cards.st-list");
  const sides = [0, 1].map(sideAt);
  const saves = el(".st-actions", {}, button("Export HTML", exportHtml), session.saveButtons());
  const photoButtons = [fileButton("Place my photo…", addPhotos, { multiple: true }), removePhotos];
  const body = el(
    ".st-map",
    { hidden: true },
    el(".st-bar", {}, summary, live && [control("method"), session.group("fitting"), saves]),
    el(".st-bar", {}, control("colour"), legend, el(".st-actions", {}, control("thumbnails"), tools, live && photoButtons)),
    el(".st-sides", {}, sides.map((side) => side.element)),
    listHead,
    list,
  );
  fill(root, el(".st", {}, session.messages.element, body, tooltip));
  if (live) acceptFiles(body, addPhotos);
  plotly(); // It loads while Python prepares the first reply.

  // The file is made to be passed on, so the user's own photos go into it only if they say so.
  async function exportHtml({ currentTarget: anchor }) {
    await session.settled();
    if (!photos.length) return session.download("export");
    const choice = (text, with_photos) => button(text, () => (dialog.hidePopover(), session.download("export", { with_photos })));
    const choices = [choice("Leave them out", false), choice("Include them", true)];
    const question = `Should the file show the photos that you placed, with their names? They are ${photos.map(({ name }) => name).join(", ")}.`;
    const dialog = popUp(anchor, el(".st-dialog", { role: "dialog" }, el("p", {}, question), el(".st-line", {}, choices)));
    choices[0].focus();
  }

  function showNames() {
    const chip = ([name, indices]) => {
      const forget = button("×", () => session.act("forget_name", name), { ariaLabel: `Remove the label ${name}` });
      return el(".st-named", {}, button(`${name} (${indices.length.toLocaleString("en")})`, () => select(indices, false, false)), forget);
    };
    const { named } = session.state;
    fill(names, named.map(chip), named.length > 0 && session.downloadButton("Save labels", "labels_csv"));
  }

  function sideAt(at) {
    const side = { plot: el(".st-plot"), ring: el(".st-ring", { hidden: true }), status: el("span.st-status"), note: el(".st-note", { role: "status" }) };
    const choices = el("fieldset.st-line", { disabled: !live }, ["model", "code"].map((name) => control(`${name} ${at}`, { labelled: false })));
    const zoom = (text, factor, title) => button(text, () => side.scatter?.zoomBy(factor), { title, ariaLabel: title });
    const zooms = el(".st-zooms", {}, zoom("+", 2, "Zoom in"), zoom("−", 0.5, "Zoom out"), zoom("⌂", 0, "Show all"));
    const frame = el(".st-frame", { onpointerleave: () => hover(null) }, side.plot, side.ring, side.note);
    side.element = el(".st-side", {}, el(".st-line", {}, choices, el(".st-actions", {}, side.status, zooms)), frame);
    return side;
  }

  async function hover(index, event, at) {
    hovered = index;
    sides.forEach(({ ring, scatter }) => {
      const pixel = index !== null && scatter?.pixelOf(index);
      ring.hidden = !pixel;
      if (pixel) Object.assign(ring.style, { left: `${pixel[0]}px`, top: `${pixel[1]}px` });
    });
    const [card] = index === null ? [] : await cardsAt([index], at);
    if (hovered !== index) return;
    if (!card) return tooltip.togglePopover(false);
    const { colour } = session.state, value = colour && colouring.texts[colouring.values[index]];
    const label = card.label !== card.name && card.label !== value && card.label;
    fill(tooltip, card.image && pictureOf(card), el("b", {}, card.name), label && el("span", {}, label), value && el("span", {}, `${colour}: ${value}`));
    tooltip.togglePopover(true);
    const beside = (pointer, length, room) => `${Math.max(4, pointer + 18 + length > room ? pointer - 18 - length : pointer + 18)}px`;
    tooltip.style.left = beside(event.clientX, tooltip.offsetWidth, innerWidth);
    tooltip.style.top = beside(event.clientY, tooltip.offsetHeight, innerHeight);
  }

  // A click also makes the image the probe. In a notebook the probe may be linked, so clearing leaves it.
  function select(indices, adding, clicked = indices.length === 1) {
    const selection = [...new Set(adding ? [...session.state.selection, ...indices] : indices)].sort((a, b) => a - b);
    const probeIsPhoto = session.state.probe?.photo, clearsProbe = !indices.length && !probeIsPhoto && host.targets;
    session.patch({ selection, ...(clicked && { probe: indices[0] }), ...(clearsProbe && { probe: null }) });
    if (probeIsPhoto && clicked) session.show(null);
    else restyle();
  }

  async function showList() {
    const version = ++listVersion, { selection } = session.state, some = selection.slice(0, MOST_LISTED);
    const hint = "Lasso or click images to find them in the other map. Shift adds; scroll to zoom.";
    naming.hidden = !selection.length;
    fill(
      about,
      selection.length
        ? [
            el("h3", {}, `${selection.length.toLocaleString("en")} selected`),
            some.length < selection.length && el("span.st-quiet", {}, `the first ${some.length} are shown`),
            session.downloadButton("Download CSV", "selection_csv"),
            button("Clear", () => select([])),
          ]
        : el("p.st-quiet", {}, hint, host.notice),
    );
    const sideOf = (index) => sides.findIndex((side) => side.scatter?.has(index));
    const found = await Promise.all([0, 1].map((at) => cardsAt(some.filter((index) => sideOf(index) === at), at)));
    if (version !== listVersion) return;
    const cards = found.flatMap((cards, at) => cards.filter(Boolean).map((card) => {
      const menu = sendItems(host, card, session.state.sides[at].model, "map");
      return cardOf(card, { menu, onclick: menu.length ? undefined : () => (session.patch({ probe: card.subject }), restyle()) });
    }));
    fill(list, cards);
  }

  function restyle() {
    if (!colouring) return;
    const { selection, thumbnails, probe } = session.state;
    const look = { colouring, tool, selection, thumbnails, photos, probe, hasImage: host.hasImage ?? (() => true) };
    sides.forEach((side) => side.scatter?.setLook(look));
    showList();
  }

  // Loads one map's points, unless it has them. PCA is shown while a slower map is fitted.
  async function loadPoints(at) {
    const side = sides[at], state = { ...unselected(), named: [] }, { window } = state.sides[at], { method } = state.settings;
    const layout = layoutOf(at), key = JSON.stringify([layout, state.photos, state.probe?.photo]);
    if (side.key === key && same(window, side.window)) return;
    const request = (side.request = {}), wanted = () => side.request === request, started = Date.now();
    Object.assign(side, { key, window });
    side.element.dataset.state = "fitting";
    const compiling = () => Date.now() - started > 5000 && method === "umap";
    const options = {
      wanted,
      waiting: (...content) => fill(side.note, el("span", {}, ...content), compiling() && el("span.st-quiet", {}, "The first UMAP after installing also compiles.")),
      refused: (text) => wanted() && ((side.key = null), fill(side.note, el("span.st-problem", {}, text))),
    };
    async function show(details, final) {
      const reply = wanted() && (await session.ask("points", { state, side: at, ...details }, options));
      if (!reply?.x || !wanted()) return false;
      side.layout = final && layout;
      side.scatter.setPoints(reply, final ? session.state.sides[at].window : null);
      const score = reply.trustworthiness !== null && el("span", { title: TRUST_HELP }, ` · trustworthiness ${reply.trustworthiness.toFixed(3)}`);
      fill(side.status, el("b", {}, reply.method), !final && " for now", score);
      fill(side.note, reply.note);
      side.element.dataset.state = final ? "ready" : "preview";
      showList();
      return true;
    }
    if (method !== "pca") {
      if (await show({ if_cached: true }, true)) return;
      await show({ state: { ...state, settings: { ...state.settings, method: "pca" } } }, false);
    }
    await show({}, true);
  }

  async function loadColours() {
    const wanted = JSON.stringify([session.state.colour, session.state.sides[0].model, session.state.named]);
    const reply = wanted !== colouredBy && (await session.ask("colouring", { state: unselected() }));
    if (!reply) return;
    colouredBy = wanted;
    colouring = { ...reply, values: unpack(reply.values), shades: unpack(reply.shades) };
    const pick = (value, adding) => select([...colouring.values.keys()].filter((index) => colouring.values[index] === value), adding);
    fill(legend, legendOf(colouring, pick));
  }

  const drawMaps = oneAtATime(async () => {
    const Plotly = await plotly();
    if (!Plotly) return;
    sides.forEach((side, at) => {
      side.scatter ??= scatterIn(side.plot, Plotly, {
        cards: (indices) => cardsAt(indices, at),
        onhover: (index, event) => hover(index, event, at),
        onselect: select,
        // A zoom is kept only with the points that it was made on: not a preview, nor a map that is about to go.
        async onwindow(window) {
          const zoomed = side.layout;
          await session.settled();
          if (zoomed !== layoutOf(at)) return;
          side.window = window;
          session.patch({ sides: session.state.sides.with(at, { ...session.state.sides[at], window }) });
        },
      });
      loadPoints(at);
    });
    await loadColours();
    restyle();
  });

  function receive(reply) {
    photos = reply.photos;
    body.hidden = false;
    removePhotos.hidden = !reply.state.photos.length;
    fill(summary, summaryOf(session, { ...reply.summary, ...(!live && { skipped: 0 }) }));
    showNames();
    drawMaps();
  }

  const closeSession = session.close;
  session.close = () => (closeSession(), sides.forEach((side) => side.scatter?.close()));
  return session;
}
