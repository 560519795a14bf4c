// The scores page: a section for each measure, filled as its scores come.

function mount(root, host) {
  const session = openSession(host, draw), { control } = session;
  const sections = el(".st-results"), progress = cancellableWork(session), intro = el("p.st-quiet");
  const run = button("Run", () => session.act("run"), { className: "st-button st-primary" });
  const body = el(
    ".st-stack.st-scores",
    { hidden: true },
    el(".st-bar", {}, control("models")),
    el(".st-bar", {}, control("measures")),
    el(".st-bar", {}, run, control("split"), control("whole"), progress.element),
    intro,
    sections,
  );
  fill(root, el(".st", {}, session.messages.element, body));
  let drawn = null;

  function tableOf({ lines, labels, best }) {
    const isBest = (line, column) => best.some((cell) => same(cell, [line, column]));
    const cell = (text, line, column) => {
      const repeated = !column && line > 1 && text === lines[line - 1][0];
      return el(`${line ? "td" : "th"}${column < labels ? "" : ".st-number"}`, {}, isBest(line, column) ? el("b", {}, text) : !repeated && text);
    };
    return el("table", {}, lines.map((texts, line) => el("tr", {}, texts.map((text, column) => cell(text, line, column)))));
  }

  function partOf(part, measure) {
    const { name, caption, suffixes, image, inches } = part;
    const save = (suffix) => button(suffix, () => session.download("download", { measure, name, suffix }), { ariaLabel: `Download ${name}${suffix}` });
    const shown = image ? el("img", { src: image, alt: name, width: inches * 120 }) : tableOf(part);
    return el("figure", {}, shown, el("figcaption.st-quiet", {}, caption), el(".st-line", {}, el("span.st-quiet", {}, "Download"), suffixes.map(save)));
  }

  async function fillSections(state) {
    const { ran } = state, finished = [];
    fill(sections);
    for (const measure of ran.measures) {
      const section = el("section", {}, el("h3", {}, measure));
      const refused = (why) => section.append(el("p.st-message.st-problem", { role: "status" }, why));
      const { reply, cancelled } = await progress.ask(`Scoring ${measure} (${finished.length + 1} of ${ran.measures.length})`, "results", { state, measure }, { wanted: () => drawn === ran, refused });
      if (drawn !== ran) return;
      if (cancelled) return (drawn = { ...ran, measures: finished }), session.act("stop", finished);
      section.append(...(reply?.parts ?? []).map((part) => partOf(part, measure)));
      sections.append(section);
      finished.push(measure);
    }
  }

  function draw({ state, collection }) {
    body.hidden = false;
    fill(intro, !state.ran && `Run scores the ticked models on ${collection}, as studio evaluate does.`);
    if (state.ran && !same(state.ran, drawn)) (drawn = state.ran), fillSections(state);
  }

  return session;
}
