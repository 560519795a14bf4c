// The map page: two linked maps, and the list of what is selected in them.

const METHODS = [["pca", "PCA"], ["umap", "UMAP"], ["tsne", "t-SNE"]];
const SETTINGS = {
  n_neighbors: ["Neighbours", [2, 200, 1], ["umap"]],
  min_dist: ["Min. distance", [0, 1, 0.05], ["umap"]],
  perplexity: ["Perplexity", [1, 200, 1], ["tsne"]],
  seed: ["Seed", [0, 2 ** 32 - 1, 1], ["umap", "tsne"]],
};
const MOST_LISTED = 120;
const TRUST_HELP = "Of 1 at best: how far each point's ten nearest in the map are also near it in the code";

// One copy serves every map in the document, and no module loader of the host's is involved.
function plotlyFrom(line) {
  return (globalThis.studioPlotly ??= line.ask("plotly").then((reply) => {
    if (!reply) return (globalThis.studioPlotly = null);
    const module = { exports: {} };
    new Function("module", "define", reply.source)(module);
    return module.exports;
  }));
}

function mount(root, host) {
  const line = lineTo(host), known = new Map(), live = !host.offline;
  let state = {}, about = null, colouring = null, colouredBy = null, tool = "lasso", hovered = null, listed = 0;

  const brief = (changes = {}) => ({ ...state, selection: [], ...changes });
  const report = (changes) => host.changed((state = { ...state, ...changes }));
  const change = (changes) => {
    state = { ...state, ...changes };
    line.clear();
    refresh();
  };
  const unzoomed = () => state.sides.map((side) => ({ ...side, window: null }));
  const refit = (name) => (value) => change({ [name]: value, sides: unzoomed() });

  async function cardsAt(places, at) {
    const model = state.sides[at].model, key = (place) => `${model} ${place}`;
    if (known.size > 20_000) known.clear();
    const lacking = places.filter((place) => !known.has(key(place)));
    const reply = lacking.length && (await line.ask("cards", { places: lacking, model }));
    for (const card of reply?.cards ?? []) known.set(key(card.place), card);
    return places.map((place) => known.get(key(place)));
  }

  const method = choice("Method", refit("method"));
  const settings = Object.entries(SETTINGS).map(([name, [text, range, methods]]) => ({ name, methods, control: numberBox(text, range, refit(name)) }));
  const colour = choice("Colour", (name) => change({ colour: name }));
  const thumbnails = choice("Thumbnails", (value) => (report({ thumbnails: value }), restyle()));
  const tools = choice("Drag", (value) => ((tool = value), restyle()));
  const addPhotos = (files) => line.uploadAll(files.slice(0, 8), state.sides[0].model, (photos) => change({ photos: [...state.photos, ...photos] }));
  const forget = button("Remove photos", () => change({ photos: [] }));
  const summary = el("p.st-summary"), legend = el(".st-legend"), tooltip = el(".st-tooltip", { popover: "manual" });
  const listHead = el(".st-line"), list = el(".st-cards.st-list");
  const sides = [0, 1].map(sideAt);
  const actions = [line.fileButton("Export HTML", "export", () => ({ state })), line.saveButtons(() => state)];
  const body = el(
    ".st-map",
    { hidden: true },
    el(".st-bar", {}, summary, live && [method, settings.map(({ control }) => control), el(".st-actions", {}, actions)]),
    el(".st-bar", {}, colour, legend, el(".st-actions", {}, thumbnails, tools, live && [fileButton("Place my photo…", addPhotos, { multiple: true }), forget])),
    el(".st-sides", {}, sides.map((side) => side.element)),
    listHead,
    list,
  );
  fill(root, el(".st", {}, line.strip, body, tooltip));
  if (live) acceptDrops(body, addPhotos);

  function sideAt(at) {
    const move = (name) => (value) => change({ sides: state.sides.with(at, { ...state.sides[at], [name]: value, window: null }) });
    const where = at ? "Right" : "Left", side = { plot: el(".st-plot"), ring: el(".st-ring", { hidden: true }) };
    side.model = choice(`${where} model`, move("model"), { quiet: true });
    side.code = choice(`${where} code`, move("code"), { quiet: true });
    side.status = el("span.st-status");
    side.note = el(".st-note", { role: "status" });
    const zoom = (text, factor, title) => button(text, () => side.scatter?.zoomBy(factor), { title, ariaLabel: title });
    const zooms = el(".st-zooms", {}, zoom("+", 2, "Zoom in"), zoom("−", 0.5, "Zoom out"), zoom("⌂", 0, "Show all"));
    for (const control of [side.model, side.code]) control.firstChild.disabled = !live;
    const frame = el(".st-frame", { onpointerleave: () => hover(null) }, side.plot, side.ring, side.note, zooms);
    side.element = el(".st-side", {}, el(".st-line", {}, side.model, side.code, side.status), frame);
    return side;
  }

  async function hover(place, event, at) {
    hovered = place;
    sides.forEach(({ ring, scatter }) => {
      const pixel = place !== null && scatter?.pixelOf(place);
      ring.hidden = !pixel;
      if (pixel) Object.assign(ring.style, { left: `${pixel[0]}px`, top: `${pixel[1]}px` });
    });
    const [card] = place === null ? [] : await cardsAt([place], at);
    if (hovered !== place) return;
    if (!card) return tooltip.togglePopover(false);
    const value = state.colour && colouring.texts[colouring.values[place]];
    const label = card.label !== card.name && card.label !== value && card.label;
    fill(tooltip, card.image && pictureOf(card), el("b", {}, card.name), label && el("span", {}, label), value && el("span", {}, `${state.colour}: ${value}`));
    tooltip.togglePopover(true);
    const beside = (pointer, length, room) => `${Math.max(4, pointer + 18 + length > room ? pointer - 18 - length : pointer + 18)}px`;
    tooltip.style.left = beside(event.clientX, tooltip.offsetWidth, innerWidth);
    tooltip.style.top = beside(event.clientY, tooltip.offsetHeight, innerHeight);
  }

  function select(places, adding, clicked = places.length === 1) {
    const selection = [...new Set(adding ? [...state.selection, ...places] : places)].sort((a, b) => a - b);
    const placed = state.probe?.photo;
    report({ selection, ...(clicked && { probe: { place: places[0] } }), ...(!places.length && !placed && host.targets && { probe: null }) });
    if (placed && clicked) refresh();
    else restyle();
  }

  async function showList() {
    const mine = ++listed, { selection } = state, some = selection.slice(0, MOST_LISTED);
    const hint = "Lasso or click images in one map to find them in the other. Shift adds to a selection; scroll to zoom.";
    fill(
      listHead,
      selection.length
        ? [
            el("h3", {}, `${selection.length.toLocaleString("en")} selected`),
            some.length < selection.length && el("span.st-quiet", {}, `the first ${some.length} are shown`),
            line.fileButton("Download CSV", "csv", () => ({ state })),
            button("Clear", () => select([])),
          ]
        : el("p.st-quiet", {}, hint, host.notice),
    );
    const sideOf = (place) => sides.findIndex((side) => side.scatter?.has(place));
    const found = await Promise.all([0, 1].map((at) => cardsAt(some.filter((place) => sideOf(place) === at), at)));
    if (mine !== listed) return;
    const cards = found.flatMap((cards, at) => cards.filter(Boolean).map((card) => {
      const actions = sendActions(host, card, state.sides[at].model, "map");
      return cardOf(card, { actions, onclick: actions.length ? undefined : () => (report({ probe: subjectOf(card) }), restyle()) });
    }));
    fill(list, cards);
  }

  function restyle() {
    if (!colouring) return;
    const look = { colouring, tool, selection: state.selection, thumbnails: state.thumbnails, photos: about.photos, probe: state.probe?.place, hasImage: host.hasImage ?? (() => true) };
    sides.forEach((side) => side.scatter?.setLook(look));
    showList();
  }

  // PCA is shown while a slower map is fitted.
  async function load(at) {
    const side = sides[at], { model, code } = state.sides[at];
    const key = JSON.stringify([model, code, state.method, state.photos, state.probe?.photo, settings.map(({ name }) => state[name])]);
    if (side.key === key) return;
    const mine = (side.turn = {}), patient = () => side.turn === mine, asked = brief();
    side.key = key;
    side.element.dataset.state = "fitting";
    const options = {
      patient,
      waiting: (...content) => fill(side.note, el("span", {}, ...content), Date.now() - started > 12_000 && state.method === "umap" && el("span.st-quiet", {}, "The first UMAP also compiles, which can take over a minute.")),
      refused: (text) => patient() && ((side.key = null), fill(side.note, el("span.st-problem", {}, text))),
    };
    const started = Date.now();
    const draw = (reply, final) => {
      if (!reply?.x || !patient()) return false;
      side.scatter.setPoints(reply, final ? state.sides[at].window : null);
      const score = reply.trustworthiness !== null && el("span", { title: TRUST_HELP }, ` · trustworthiness ${reply.trustworthiness.toFixed(3)}`);
      fill(side.status, el("b", {}, reply.method), !final && " for now", score);
      fill(side.note, reply.note);
      side.element.dataset.state = final ? "ready" : "preview";
      showList();
      return true;
    };
    if (asked.method !== "pca") {
      if (draw(await line.ask("points", { state: asked, side: at, if_ready: true }, options), true)) return;
      draw(await line.ask("points", { state: { ...asked, method: "pca" }, side: at }, options), false);
    }
    draw(await line.ask("points", { state: asked, side: at }, options), true);
  }

  const refresh = oneAtATime(async (outdated) => {
    const [reply, Plotly] = await Promise.all([line.ask("describe", { state: brief() }, { patient: () => !outdated() }), host.plotly ?? plotlyFrom(line)]);
    if (outdated() || !Plotly || !(about = reply ?? about)) return;
    // A refused change is undone, but for what the user has done in the maps since.
    const { selection = [], thumbnails: pictures = about.state.thumbnails, probe = null } = state;
    host.changed((state = { ...about.state, selection, thumbnails: pictures, probe: reply ? probe : null }));
    body.hidden = false;
    fill(summary, summaryOf(line, { ...about.sides[0], ...(!live && { skipped: 0 }) }, state.sides[0].model));
    method.set(state.method, METHODS);
    settings.forEach(({ name, methods, control }) => (control.set(state[name]), (control.hidden = !methods.includes(state.method))));
    colour.set(state.colour, [["", "none"], ...about.colours]);
    thumbnails.set(state.thumbnails, [["zoomed", "when zoomed in"], "always", "never"]);
    tools.set(tool, [["lasso", "lasso"], ["select", "box"], "pan", "zoom"]);
    forget.hidden = !state.photos.length;
    sides.forEach((side, at) => {
      side.model.set(state.sides[at].model, [...about.sides[at].models.entries()]);
      side.code.set(state.sides[at].code, about.sides[at].codes);
      side.scatter ??= scatterIn(side.plot, Plotly, {
        cards: (places) => cardsAt(places, at),
        onhover: (place, event) => hover(place, event, at),
        onselect: select,
        onwindow: (window) => report({ sides: state.sides.with(at, { ...state.sides[at], window }) }),
      });
      load(at);
    });
    const wanted = JSON.stringify([state.colour, state.sides[0].model]);
    const colours = wanted !== colouredBy && (await line.ask("colouring", { state: brief() }));
    if (colours) {
      colouredBy = wanted;
      colouring = { ...colours, values: unpack(colours.values), shades: unpack(colours.shades) };
      const pick = (value, adding) => select([...colouring.values.keys()].filter((place) => colouring.values[place] === value), adding);
      fill(legend, legendOf(colouring, pick));
    }
    restyle();
  });

  return {
    show(changes, news = []) {
      const windows = (each) => each.sides?.map((side) => side.window);
      if (changes.sides && !same(windows(changes), windows(state))) sides.forEach((side) => (side.key = null));
      change(changes);
      if (news.length) line.say("problem", news.join(" "));
    },
    close() {
      line.open = false;
      sides.forEach((side) => side.scatter?.close());
    },
  };
}
