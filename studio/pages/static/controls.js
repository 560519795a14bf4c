// Controls in plain HTML, built from the descriptions in controls.py.
// Each builder returns `[element, show]`, where `show(description)` displays it without reporting a change.

const field = (label, ...content) => el("label.st-field", {}, el("span", {}, label), ...content);

const QUERY_HELP = "A name or any label, such as: tom cruise. Or conditions, such as: smiling, age > 30, hair = blond";

// Reports a box's new text on Enter, which a notebook may keep from the browser, and on leaving. It gives `show`.
function onEntered(input, report) {
  let reported = null;
  input.onchange = () => input.value !== reported && (report(), (reported = input.value));
  input.onkeydown = ({ key }) => void (key === "Enter" && input.onchange());
  return ({ value }) => ((input.value = value), (reported = input.value));
}

const CONTROL_BUILDERS = {
  slider({ label, limits: [min, max, step], info, warns }, onchange) {
    const number = el("b"), input = el("input", { type: "range", min, max, step, ariaLabel: label });
    const showNumber = () => fill(number, input.valueAsNumber.toFixed(2));
    input.oninput = () => (showNumber(), onchange(input.valueAsNumber));
    const element = field(label, input, number, el(warns ? "small.st-weak" : "small", {}, info));
    element.title = [label, info].filter(Boolean).join(": ");
    return [element, ({ value }) => ((input.value = value), fill(number, value.toFixed(2)))];
  },

  number({ label, limits: [min, max, step] }, onchange) {
    const input = el("input", { type: "number", min, max, step });
    const show = onEntered(input, () => {
      const typed = Math.min(max, Math.max(min, input.valueAsNumber || 0));
      onchange((input.value = step === 1 ? Math.round(typed) : typed));
    });
    return [field(label, input), show];
  },

  search({ label, info }, onchange) {
    const input = el("input", { type: "search", placeholder: info, title: QUERY_HELP });
    const show = onEntered(input, () => onchange(input.value));
    input.oninput = () => input.value || input.onchange();
    return [field(label, input), show];
  },

  select({ label }, onchange) {
    let shown = [];
    const select = el("select", { ariaLabel: label, onchange: () => onchange(shown[select.selectedIndex][1]) });
    const show = ({ value, choices }) => {
      if (!same(choices, shown)) fill(select, (shown = choices).map(([text]) => el("option", {}, text)));
      select.selectedIndex = choices.findIndex(([, each]) => each === value);
    };
    return [field(label, select), show];
  },

  radio: (description, onchange) => CONTROL_BUILDERS.select(description, onchange),

  checkbox({ label }, onchange) {
    const box = el("input", { type: "checkbox", onchange: () => onchange(box.checked) });
    const element = el("label.st-tick", {}, box, label);
    return [element, ({ value, info = "", enabled = true }) => ((box.checked = value), (box.disabled = !enabled), (element.title = info))];
  },

  checkboxes({ label }, onchange) {
    const element = el(".st-line");
    let shown = [], boxes = [];
    const report = () => onchange(shown.filter((_, at) => boxes[at][0].firstChild.checked).map(([, value]) => value));
    const show = ({ value, choices, enabled }) => {
      if (!same(choices, shown)) {
        boxes = (shown = choices).map(([text]) => CONTROL_BUILDERS.checkbox({ label: text }, report));
        fill(element, el("span.st-quiet", {}, label), boxes.map(([box]) => box));
      }
      boxes.forEach(([, showBox], at) => showBox({ value: value.includes(choices[at][1]), enabled }));
    };
    return [element, show];
  },
};

// A button that opens the page's sample images, and runs the action on the one that is picked.
function samplesButton(session, text, ...action) {
  let samples = null;
  return button(text, async ({ currentTarget: anchor }) => {
    if (!(samples ??= await session.ask("sample_thumbnails"))) return;
    const pick = (sample) => (menu.hidePopover(), session.act(...action, { sample }));
    const pictures = samples.images.map((src, number) =>
      el("button.st-picture", { type: "button", onclick: () => pick(number) }, el("img", { src, alt: `Sample ${number + 1}` })),
    );
    const menu = popUp(anchor, el(".st-samples", {}, el("div", {}, pictures), el("p.st-quiet", {}, samples.credit)));
  });
}
