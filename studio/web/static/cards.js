// An image with its label, and the menu of what can be done with it.

const subjectOf = (card) => ("photo" in card ? { photo: card.photo } : { place: card.place });
const pictureOf = (card) => (card.image ? el("img", { src: card.image, alt: card.name, draggable: false }) : el(".st-blank"));

function sendActions(host, card, model, except) {
  const targets = (host.targets ?? []).filter(({ page }) => page !== except);
  return targets.map(({ text, ...target }) => [text, () => host.send({ ...target, subject: subjectOf(card), model })]);
}

// If it does not fit, its middle goes, as names often differ only at their ends.
function shortenable(text) {
  const letters = [...text], end = letters.splice(Math.max(1, letters.length - 3));
  return el("span", {}, el("span", {}, letters.join("")), el("span", {}, end.join("")));
}

function cardOf(card, { onclick, hint = "", actions = [] } = {}) {
  const title = [card.name, card.label !== card.name && card.label, hint].filter(Boolean).join("\n");
  const more = ({ currentTarget }) => openMenu(currentTarget, actions);
  const figure = el(
    "figure.st-card",
    {},
    el("button.st-picture", { type: "button", title, onclick: onclick ?? (actions.length ? more : null) }, pictureOf(card)),
    actions.length > 0 && el("button.st-more", { type: "button", ariaLabel: `More for ${card.name}`, onclick: more }, "⋯"),
    el("figcaption", { title }, card.similarity && el("b", {}, card.similarity), shortenable(card.label || card.name.split("/").at(-1))),
  );
  figure.dataset.name = card.name;
  return figure;
}

function openMenu(anchor, actions) {
  const items = actions.map(([text, act]) => button(text, () => (menu.hidePopover(), act()), { role: "menuitem" }));
  const menu = popUp(anchor, el(".st-menu", { role: "menu" }, items));
  items[0].focus();
}

function summaryOf(line, about, model) {
  const skipped = about.skipped > 0 && line.fileButton(`${about.skipped.toLocaleString("en")} skipped`, "skipped", () => ({ model }));
  if (skipped) Object.assign(skipped, { className: "st-link", title: "Download the list, with the reasons" });
  return [el("b", {}, about.collection), ` · ${counted(about.count, "image")}`, skipped && [" · ", skipped]];
}
