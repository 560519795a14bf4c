// The key to the maps' colours. A click on a value selects its images.

const MOST_IN_LEGEND = 24, MOST_FOUND_IN_LEGEND = 6;

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/[-_\s]+/g, " ").toLowerCase();

// A key with too many values to list: the commonest, or those that hold what is typed.
function searchableKeys(texts, values, entry) {
  const counts = new Uint32Array(texts.length), names = texts.map(folded), keys = el(".st-legend");
  for (const value of values) counts[value]++;
  const commonest = [...texts.keys()].sort((a, b) => counts[b] - counts[a]);
  const box = el("input", { type: "search", placeholder: `Find among ${texts.length.toLocaleString("en")}`, ariaLabel: "Find in the legend" });
  box.oninput = () => {
    const words = folded(box.value).split(" "), found = commonest.filter((value) => words.every((word) => names[value].includes(word)));
    const left = found.length - MOST_FOUND_IN_LEGEND, rest = left > 0 ? `and ${left.toLocaleString("en")} more; colours repeat` : !found.length && "Nothing matches.";
    fill(keys, found.slice(0, MOST_FOUND_IN_LEGEND).map(entry), el("span.st-quiet", {}, rest));
  };
  box.oninput();
  return [box, keys];
}

function legendOf({ texts, captions, values, shades, palette, limits, ramp, missing, repeats }, onpick) {
  const last = texts.length - 1;
  const entry = (value) => {
    const dot = el("i");
    dot.style.background = palette[shades[value]];
    const title = `Select all: ${texts[value]}`;
    return el("button.st-key", { type: "button", title, onclick: ({ shiftKey }) => onpick(value, shiftKey) }, dot, el("span", {}, captions[value] ?? texts[value]));
  };
  let keys;
  if (limits) {
    const bar = el("i.st-ramp");
    bar.style.background = `linear-gradient(to right, ${ramp})`;
    const [low, high] = limits.map((limit) => String(Number(limit.toPrecision(3))));
    keys = el("span.st-key", { title: "From the 1st to the 99th percentile" }, low, bar, high);
  } else if (last > MOST_IN_LEGEND) {
    keys = searchableKeys(texts.slice(0, last), values, entry);
  } else {
    keys = [...texts.slice(0, last).map((text, value) => text && entry(value)), repeats && el("span.st-quiet", {}, "(colours repeat)")];
  }
  return [keys, missing && entry(last)];
}
