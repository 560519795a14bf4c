// The open page: what is open at the left, and what can be opened at the right.

function mount(root, host) {
  const session = openSession(host, draw), progress = cancellableWork(session);
  const facts = el("dl"), skipped = el(".st-stack"), models = el(".st-line"), title = el("h3");
  const path = el("input", { type: "text", ariaLabel: "Path", placeholder: "A folder, a table, a model, a run or a file of codes", spellcheck: false });
  path.onkeydown = ({ key }) => void (key === "Enter" && browse(path.value));
  const listing = el(".st-listing"), shortcuts = el("dl"), locked = el("p.st-message", { hidden: true });
  const open = button("Open images", () => change("open", path.value), { className: "st-button st-primary" });
  const chooser = el("fieldset.st-stack", { hidden: true }, el(".st-line.st-path", {}, path, open, button("Add model", () => change("add", path.value))), listing, shortcuts);
  const body = el(
    ".st-open",
    {},
    el("section.st-stack", {}, title, facts, skipped),
    el("section.st-stack", {}, el("h3", {}, "Open images, or add a model"), progress.element, locked, chooser),
  );
  fill(root, el(".st", {}, session.messages.element, body));
  const fact = (name, ...content) => [el("dt", {}, name), el("dd", {}, ...content)];
  const number = (count) => count.toLocaleString("en");

  async function change(what, source) {
    if (chooser.disabled) return;
    session.messages.clear();
    chooser.disabled = true;
    const doing = { open: "Opening", add: "Adding the model", remove: "Removing the model" }[what];
    const { reply, cancelled } = await progress.ask(doing, "change", { token: studioToken(), attempt: uniqueName(), what, source });
    chooser.disabled = false;
    if (cancelled) session.messages.add("notice", "Cancelled. The images that were prepared are kept for the next time.");
    else if (reply) location.assign(reply.address + location.search);
  }

  async function browse(where, refused) {
    const reply = await session.ask("browse", { token: studioToken(), path: where }, { refused });
    if (!reply) return;
    const { folder, parent, entries, photos, more } = reply, hadFocus = listing.contains(document.activeElement);
    const entry = ([name, whole, isFile]) => button(isFile ? name : `${name}/`, () => ((path.value = whole), isFile || browse(whole)));
    const rest = [photos > 0 && counted(photos, "photo"), more > 0 && `${number(more)} more: type a name`].filter(Boolean).join("; ");
    fill(listing, parent !== folder && entry(["..", parent, false]), entries.map(entry), rest && el("p.st-quiet", {}, rest));
    const shortcut = (what) => (source) => button(source.split(/[\\/]/).slice(-2).join("/"), () => change(what, source), { title: source });
    fill(shortcuts, fact("Open again", el(".st-line", {}, reply.data.map(shortcut("open")))), fact("Add", el(".st-line", {}, reply.models.map(shortcut("add")))));
    path.value ||= folder;
    chooser.hidden = false;
    if (hadFocus) listing.firstChild?.focus();
  }

  async function showSkipped(model) {
    const say = (...content) => fill(skipped, el("p", { role: "status" }, ...content));
    const reply = await session.ask("skipped", {}, { waiting: say, refused: say });
    if (!reply) return;
    if (!reply.count) return say(`Nothing was skipped: ${model} can use every image.`);
    const save = session.downloadButton("Download the list", "skipped_list", {}, { withState: false });
    const rows = reply.first.map((cells) => el("tr", {}, cells.map((text) => el("td", {}, text))));
    const some = rows.length < reply.count && el("span.st-quiet", {}, `the first ${rows.length} are shown`);
    fill(skipped, el(".st-line", {}, el("h3", {}, `${number(reply.count)} skipped`), el("span.st-quiet", {}, `${model} uses ${number(reply.usable)} images.`), some, save), el(".st-skipped", {}, el("table", {}, rows)));
  }

  function draw({ collection, layout, images, people, labels, splits, models: names }) {
    const chip = (name, at) => el(".st-named", {}, name, button("×", () => change("remove", at), { ariaLabel: `Remove ${name}` }));
    fill(title, collection);
    fill(
      facts,
      fact("Read as", layout),
      fact("Images", number(images)),
      fact("People", people ? `${number(people.count)}, from the column ${people.column}` : "not named: use a folder per person, or a person column"),
      fact("Labels", labels.join(", ") || "none"),
      fact("Splits", splits.map(([name, count]) => `${name} ${number(count)}`).join(", ") || "none"),
      fact("Models", fill(models, names.map(chip))),
    );
    showSkipped(names[0]);
  }

  browse("", (why) => (fill(locked, why).hidden = false));
  return session;
}
