// The key to the maps' colours. A click on a value selects its images.

const MOST_IN_LEGEND = 24;

function legendOf({ texts, shades, palette, limits, ramp, missing, repeats }, onpick) {
  const last = texts.length - 1;
  const entry = (value) => {
    const dot = el("i");
    dot.style.background = palette[shades[value]];
    const title = `Select all: ${texts[value]}`;
    return el("button.st-key", { type: "button", title, onclick: ({ shiftKey }) => onpick(value, shiftKey) }, dot, el("span", {}, texts[value]));
  };
  let keys;
  if (limits) {
    const bar = el("i.st-ramp");
    bar.style.background = `linear-gradient(to right, ${ramp})`;
    const [low, high] = limits.map((limit) => String(Number(limit.toPrecision(3))));
    keys = el("span.st-key", { title: "From the 1st to the 99th percentile" }, low, bar, high);
  } else if (last > MOST_IN_LEGEND) {
    keys = el("span.st-quiet", {}, `${counted(last, "value")}, so colours repeat: hover to read one.`);
  } else {
    keys = [...texts.slice(0, last).map((text, value) => text && entry(value)), repeats && el("span.st-quiet", {}, "(colours repeat)")];
  }
  return [keys, missing && entry(last)];
}
