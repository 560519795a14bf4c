// A button that opens the page's sample images. `onpick` is given the token of the chosen one.

function samplesButton(line, text, onpick) {
  return button(text, async ({ currentTarget: anchor }) => {
    const offer = (line.offer ??= await line.ask("offer"));
    if (!offer) return;
    const pick = async (place) => {
      menu.hidePopover();
      const reply = await line.ask("pick", { place });
      if (reply) onpick(reply.photo);
    };
    const pictures = offer.images.map((src, place) => el("button.st-picture", { type: "button", onclick: () => pick(place) }, el("img", { src, alt: `Sample ${place + 1}` })));
    const menu = popUp(anchor, el(".st-samples", {}, el("div", {}, pictures), el("p.st-quiet", {}, offer.credit)));
  });
}

function ticks(label, onchange) {
  const control = el(".st-line");
  control.set = (chosen, options) => {
    const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
    if (!same(pairs, control.pairs)) {
      const report = () => onchange(pairs.filter((_, at) => control.boxes[at].box.checked).map(([value]) => value));
      Object.assign(control, { pairs, boxes: pairs.map(([, text]) => tick(text, report)) });
      fill(control, el("span.st-quiet", {}, label), control.boxes);
    }
    control.boxes.forEach((box, at) => box.set(chosen.includes(pairs[at][0])));
  };
  return control;
}
