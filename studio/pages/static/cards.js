// An image with its label, and the menu of what can be done with it.

const pictureOf = (card) => (card.image ? el("img", { src: card.image, alt: card.name, draggable: false }) : el(".st-blank"));

// The menu items that send an image to the other pages.
function sendItems(host, card, model, ownPage) {
  const targets = (host.targets ?? []).filter(({ page }) => page !== ownPage);
  return targets.map((target) => [target.text, () => host.send(target, { subject: card.subject, model })]);
}

function cardOf(card, { onclick, hint = "", menu = [] } = {}) {
  const title = [card.name, card.label !== card.name && card.label, hint].filter(Boolean).join("\n");
  const more = ({ currentTarget }) => openMenu(currentTarget, menu);
  const figure = el(
    "figure.st-card",
    {},
    el("button.st-picture", { type: "button", title, onclick: onclick ?? (menu.length ? more : null) }, pictureOf(card)),
    menu.length > 0 && el("button.st-more", { type: "button", ariaLabel: `More for ${card.name}`, onclick: more }, "⋯"),
    el("figcaption", { title }, card.similarity && [el("b", {}, card.similarity), " "], card.caption || card.label || card.name),
    card.copy && el("mark", {}, card.copy),
  );
  figure.dataset.name = card.name;
  return figure;
}

function openMenu(anchor, entries) {
  const items = entries.map(([text, run]) => button(text, () => (menu.hidePopover(), run()), { role: "menuitem" }));
  const menu = popUp(anchor, el(".st-menu", { role: "menu" }, items));
  items[0].focus();
}

function summaryOf(session, { collection, count, skipped, model }) {
  const link = session.downloadButton(`${skipped.toLocaleString("en")} skipped`, "skipped_csv", { model }, { withState: false });
  Object.assign(link, { className: "st-link", title: "Download the list, with the reasons" });
  return [el("b", {}, collection), ` · ${counted(count, "image")}`, skipped > 0 && [" · ", link]];
}
