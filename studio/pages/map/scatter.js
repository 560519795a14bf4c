// One Plotly map. Plotly would interpret tags in text, so it is given only numbers, and labels go in our own tooltip.

const MOST_IN_SVG = 2000; // more points are drawn with WebGL
const MOST_AS_THUMBNAILS = 600; // in view, before zooming in shows them
const PLACED_SIDE = 52, CROSS = 5, RED = "#e11d48";

function scatterIn(plot, Plotly, { cards, onhover, onselect, onwindow }) {
  let points = null, look = null, whole = null, zoom = null, thumbnails = new Map(), version = 0, listening = false;
  const size = () => [plot.clientWidth || 600, plot.clientHeight || 400];

  // Both axes have one scale, so that distances can be read in any direction.
  function withOneScale([left, right, bottom, top]) {
    const [width, height] = size(), unit = Math.max((right - left) / width, (top - bottom) / height);
    const x = (left + right) / 2, y = (bottom + top) / 2;
    return [x - (unit * width) / 2, x + (unit * width) / 2, y - (unit * height) / 2, y + (unit * height) / 2];
  }

  function extent(values, extra) {
    let low = Math.min(...extra), high = Math.max(...extra);
    for (const value of values) (low = Math.min(low, value)), (high = Math.max(high, value));
    const margin = (high - low) * 0.06 || 1e-4;
    return [low - margin, high + margin];
  }

  const view = () => withOneScale(zoom ?? whole);
  const rowsOf = (indices) => indices.map((index) => points.rowAt[index] - 1).filter((row) => row >= 0);
  const thumbnailSide = (count) => Math.max(30, Math.min(72, Math.sqrt((size()[0] * size()[1]) / count) * 0.62));

  // Each placed photo that is in view, with its point and the place of its picture, in pixels from the bottom left.
  function callouts(pixel) {
    const [width, height] = size(), inView = ([x, y]) => x >= 0 && x < width && y >= 0 && y < height;
    const shown = points.placed.map((point, at) => ({ photo: look.photos[at], anchor: pixel(...point) })).filter(({ photo, anchor }) => photo && inView(anchor));
    if (!shown.length) return [];
    const dots = Array.from(points.x, (x, row) => pixel(x, points.y[row])).filter(inView);
    return freePlaces(shown.map(({ anchor }) => anchor), dots, size(), PLACED_SIDE).map((middle, at) => ({ ...shown[at], middle }));
  }

  function traces() {
    const { palette, shades, values } = look.colouring, count = points.x.length;
    const stops = palette.length > 1 ? palette : [...palette, ...palette];
    const dots = {
      type: count > MOST_IN_SVG ? "scattergl" : "scatter",
      mode: "markers",
      x: points.x,
      y: points.y,
      hoverinfo: "none",
      marker: {
        color: (look.shade ??= Float32Array.from(points.indices, (index) => shades[values[index]])),
        colorscale: stops.map((colour, at) => [at / (stops.length - 1), colour]),
        cmin: 0,
        cmax: stops.length - 1,
        size: Math.max(2.5, Math.min(11, 60 / count ** 0.36)) * (zoom && count > MOST_IN_SVG ? 1.6 : 1),
        opacity: count > 10_000 ? 0.7 : 0.92,
        line: { width: 0 },
      },
      selectedpoints: look.selection.length ? rowsOf(look.selection) : null,
      selected: { marker: { opacity: 1 } },
      unselected: { marker: { color: "#94a3b8", opacity: count > 10_000 ? 0.08 : 0.3 } },
    };
    return [dots];
  }

  function layout() {
    const [left, right, bottom, top] = view(), [width, height] = size(), unit = (right - left) / width;
    const chosen = new Set(look.selection), { palette, shades, values } = look.colouring, images = [], shapes = [];
    const show = (source, x, y, side, colour, faded) => {
      const half = (side * unit) / 2, at = { xref: "x", yref: "y", layer: "above" };
      // A veil fades a picture. Its own point would show through one that was made clear.
      const veil = faded ? { fillcolor: "#cbd5e1", opacity: 0.75, line: { width: 0 } } : {};
      images.push({ ...at, source, x, y, sizex: 2 * half, sizey: 2 * half, xanchor: "center", yanchor: "middle", sizing: "fill" });
      shapes.push({ ...at, type: "rect", x0: x - half, x1: x + half, y0: y - half, y1: y + half, line: { color: colour, width: 2 }, ...veil });
    };
    const pixel = (x, y) => [(x - left) / unit, (y - bottom) / unit], placed = callouts(pixel);
    const line = ([x0, y0], [x1, y1], width) =>
      shapes.push({ type: "line", xref: "x", yref: "y", x0: left + x0 * unit, x1: left + x1 * unit, y0: bottom + y0 * unit, y1: bottom + y1 * unit, line: { color: RED, width } });
    for (const [row, { image, side }] of thumbnails) {
      // No face lies under a placed photo, or under its cross.
      const at = pixel(points.x[row], points.y[row]);
      if (placed.some(({ anchor, middle }) => within(at, middle, (side + PLACED_SIDE) / 2) || within(at, anchor, side / 2 + CROSS))) continue;
      const index = points.indices[row], faded = chosen.size && !chosen.has(index);
      show(image, points.x[row], points.y[row], side, palette[shades[values[index]]], faded);
    }
    for (const { photo, anchor: [x, y], middle: [across, up] } of placed) {
      // Plotly draws lines above pictures, so the pointer ends at the frame.
      const reach = 1 - PLACED_SIDE / 2 / Math.max(Math.abs(across - x), Math.abs(up - y), PLACED_SIDE / 2);
      line([x, y], [x + (across - x) * reach, y + (up - y) * reach], 1.2);
      for (const slope of [CROSS, -CROSS]) line([x - CROSS, y - slope], [x + CROSS, y + slope], 3);
      show(photo.image, left + across * unit, bottom + up * unit, PLACED_SIDE, RED, false);
    }
    for (const row of rowsOf([look.probe])) {
      const [x, y, radius] = [points.x[row], points.y[row], 11 * unit];
      shapes.push({ type: "circle", xref: "x", yref: "y", x0: x - radius, x1: x + radius, y0: y - radius, y1: y + radius, line: { color: RED, width: 2.5 } });
    }
    const axis = { visible: false, autorange: false };
    return {
      width,
      height,
      margin: { l: 0, r: 0, t: 0, b: 0 },
      xaxis: { ...axis, range: [left, right] },
      yaxis: { ...axis, range: [bottom, top] },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      dragmode: look.tool,
      hovermode: "closest",
      hoverdistance: thumbnails.size ? 30 : 12,
      showlegend: false,
      selections: [],
      images,
      shapes,
    };
  }

  const render = oneAtATime(async () => {
    if (!points || !look || !plot.clientWidth) return;
    const config = { displayModeBar: false, scrollZoom: true, doubleClick: false, showTips: false };
    await Plotly.react(plot, traces(), layout(), config);
    if (!listening) listen();
    plot.dataset.thumbnails = thumbnails.size;
  });

  // Chooses the points in view that get a thumbnail, so that none overlaps another.
  async function placeThumbnails() {
    const started = ++version, [left, right, bottom, top] = view(), unit = (right - left) / size()[0], { x, y } = points;
    let rows = [];
    if (look.thumbnails === "always" || (look.thumbnails === "zoomed" && zoom)) {
      for (let row = 0; row < x.length; row++) {
        if (x[row] > left && x[row] < right && y[row] > bottom && y[row] < top && look.hasImage(points.indices[row])) rows.push(row);
      }
    }
    if (look.thumbnails === "zoomed" && rows.length > MOST_AS_THUMBNAILS) rows = [];
    const side = thumbnailSide(rows.length), gap = side * unit * 1.08, kept = [];
    const chosen = new Set(look.selection), first = (row) => chosen.has(points.indices[row]);
    for (const row of [...rows.filter(first), ...rows.filter((each) => !first(each))]) {
      if (kept.length < 300 && kept.every((other) => Math.abs(x[other] - x[row]) > gap || Math.abs(y[other] - y[row]) > gap)) kept.push(row);
    }
    if (!kept.length && !thumbnails.size) return;
    const found = await cards(kept.map((row) => points.indices[row]));
    if (started !== version) return;
    thumbnails = new Map(kept.flatMap((row, at) => (found[at]?.image ? [[row, { image: found[at].image, side }]] : [])));
    render();
  }

  function setWindow(next) {
    const [left, right] = withOneScale(whole);
    zoom = next && next[1] - next[0] < (right - left) * 1.001 ? next : null;
    onwindow(zoom);
    render();
    placeThumbnails();
  }

  function listen() {
    listening = true;
    const indexOf = (point) => points.indices[point.pointIndex];
    plot.on("plotly_hover", ({ points: [point], event }) => onhover(indexOf(point), event));
    plot.on("plotly_unhover", () => onhover(null));
    plot.on("plotly_click", ({ points: [{ pointIndex: at }], event }) => {
      const { x, y, indices } = points, copies = indices.filter((_, row) => x[row] === x[at] && y[row] === y[at]);
      onselect([...copies], event.shiftKey, true);
    });
    let adding = false;
    plot.addEventListener("pointerup", ({ shiftKey }) => (adding = shiftKey), { capture: true });
    plot.addEventListener("pointerdown", ({ shiftKey }) => (adding = shiftKey), { capture: true });
    plot.on("plotly_selected", (event) => (event?.lassoPoints || event?.range) && onselect(event.points.map(indexOf), adding));
    plot.on("plotly_relayout", (change) => {
      if ("xaxis.range[0]" in change || "yaxis.range[0]" in change) setWindow([...plot.layout.xaxis.range, ...plot.layout.yaxis.range]);
    });
    plot.addEventListener("wheel", (event) => event.preventDefault(), { passive: false });
  }

  const watcher = new ResizeObserver(() => points && look && !same(size(), [plot.layout?.width, plot.layout?.height]) && (render(), placeThumbnails()));
  watcher.observe(plot);

  return {
    setPoints(reply, window) {
      const [x, y, indices] = [reply.x, reply.y, reply.indices].map(unpack), rowAt = new Int32Array(indices.at(-1) + 1);
      indices.forEach((index, row) => (rowAt[index] = row + 1));
      points = { x, y, indices, rowAt, placed: reply.placed };
      whole = [x, y].flatMap((values, axis) => extent(values, [values[0], ...reply.placed.map((point) => point[axis])]));
      (zoom = window), (thumbnails = new Map()), version++;
      if (look) (look.shade = null), this.setLook(look);
    },
    setLook(next) {
      look = { ...next, shade: next.colouring === look?.colouring ? look.shade : null };
      if (points) render(), placeThumbnails();
    },
    has: (index) => points?.rowAt[index] > 0,
    // Where an image is drawn, in pixels from the top left corner.
    pixelOf(index) {
      const [row] = points ? rowsOf([index]) : [];
      if (row === undefined) return null;
      const [left, right, bottom, top] = view(), [width, height] = size();
      return [((points.x[row] - left) / (right - left)) * width, ((top - points.y[row]) / (top - bottom)) * height];
    },
    zoomBy(factor) {
      if (!points) return;
      const [left, right, bottom, top] = view(), x = (left + right) / 2, y = (bottom + top) / 2;
      const across = (right - left) / 2 / factor, up = (top - bottom) / 2 / factor;
      setWindow(factor ? [x - across, x + across, y - up, y + up] : null);
    },
    close: () => (watcher.disconnect(), Plotly.purge(plot)),
  };
}
