// Where placed photos are drawn, in pixels. The page zooms without Python, so it cannot ask the figure's layout.

// The middle of a square of this side for each anchor: near it, and over as few of the dots as may be.
function freePlaces(anchors, dots, [width, height], side) {
  const step = side / 4, across = Math.ceil(width / step), down = Math.ceil(height / step);
  const counts = new Uint32Array(across * down), places = [];
  for (const [x, y] of dots) counts[Math.floor(y / step) * across + Math.floor(x / step)]++;
  for (let row = 3; row < down - 3; row++) {
    for (let column = 3; column < across - 3; column++) {
      let hidden = 0;
      for (let y = row - 3; y < row + 3; y++) for (let x = column - 3; x < column + 3; x++) hidden += counts[y * across + x];
      const at = [column * step, row * step];
      // Hiding any dot costs as much as a long pointer, and hiding many not much more.
      places.push({ at, cost: 4 * Math.log2(1 + hidden) + 100 * anchors.some((each) => within(at, each, 0.8 * side)) });
    }
  }
  return anchors.map(([x, y]) => {
    const cost = (place) => place.cost + Math.hypot(place.at[0] - x, place.at[1] - y) / side;
    const { at } = places.reduce((best, each) => (cost(each) < cost(best) ? each : best), { at: [x, y], cost: Infinity });
    for (const place of places) place.cost += 100 * within(place.at, at, 1.1 * side);
    return at;
  });
}

const within = (one, other, reach) => Math.max(Math.abs(one[0] - other[0]), Math.abs(one[1] - other[1])) < reach;
