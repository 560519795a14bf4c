// The landmark editor, for the app and the widget. Its drawing is measured in the photo's own pixels.

const GRAB = 14, DOT = 3.4; // in screen pixels: how near a press must be to take a point, and a point's radius
const EDITOR_HELP = "Drag a point, or with Shift its feature. Scroll to zoom, and drag to pan.";
const EDITOR_KEYS = "Landmarks. N and P choose the next and the previous point, and the arrow keys move it.";
const THREE_CLICKS = ["one eye", "the other eye", "the mouth"];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function svg(tag, attributes = {}, element = document.createElementNS("http://www.w3.org/2000/svg", tag)) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

// Gives a group one `tag` for each set of attributes. Those that it has are moved, not made again.
function showMarks(group, tag, marks) {
  while (group.children.length > marks.length) group.lastChild.remove();
  marks.forEach((attributes, at) => svg(tag, attributes, group.children[at] ?? group.appendChild(svg(tag))));
}

function landmarkEditor(session) {
  // `face` is what editor.py describes. `points` run ahead of it during a drag.
  let face = null, points = [], undone = [], done = [], chosen = null, drag = null, clicks = null;
  let camera = { x: 0, y: 0, side: 1 }; // the middle of what is shown, and its shorter side

  const pictures = svg("g"), outlines = svg("g"), dots = svg("g");
  const canvas = fill(svg("svg", { tabindex: 0, role: "application", "aria-label": EDITOR_KEYS }), pictures, outlines, dots);
  const title = el("h2"), status = el("p.st-quiet", { role: "status" });
  const undo = button("Undo", () => travel(done, undone)), redo = button("Redo", () => travel(undone, done));
  const place = button("Place anew", () => ((clicks = clicks ? null : []), draw()), { title: "Start again from the mean face, with three clicks" });
  const zoom = (text, onclick, title) => button(text, onclick, { title, ariaLabel: title });
  const zooms = el(".st-zooms", {}, zoom("+", () => zoomBy(1.5), "Zoom in"), zoom("−", () => zoomBy(1 / 1.5), "Zoom out"), zoom("⌂", showFace, "Show the face"));
  const downloads = [".pts", ".tem"].map((suffix) => button(`Download ${suffix}`, () => session.download("download_landmarks", { slot: face.slot, suffix })));
  const close = button("Done", () => session.act("close_editor"), { className: "st-button st-primary" });
  const element = el(
    ".st-editor",
    { hidden: true, onkeydown },
    el(".st-line", {}, title, close),
    status,
    el(".st-canvas", {}, canvas, zooms),
    el(".st-line", {}, undo, redo, place, el(".st-actions", {}, downloads)),
  );

  const unit = () => camera.side / (Math.min(canvas.clientWidth, canvas.clientHeight) || 400); // photo pixels per screen pixel
  const featureOf = (number) => face.features.find(({ lines }) => lines.flat().includes(number));

  function pointerAt({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(canvas.getScreenCTM().inverse());
    return [x, y];
  }

  function nearest([x, y]) {
    const distances = points.map((point) => Math.hypot(point[0] - x, point[1] - y)), least = Math.min(...distances);
    return least < GRAB * unit() ? distances.indexOf(least) : null;
  }

  function draw() {
    if (!face) return;
    const { x, y, side } = camera, radius = DOT * unit();
    const dot = ([cx, cy], big) => ({ cx, cy, r: radius * (big ? 1.6 : 1), class: big ? "st-chosen" : "" });
    canvas.setAttribute("viewBox", [x - side / 2, y - side / 2, side, side].join(" "));
    const lines = face.features.flatMap(({ lines }) => lines.map((line) => ({ points: line.map((number) => points[number]).join(" ") })));
    showMarks(outlines, "polyline", clicks ? [] : lines);
    showMarks(dots, "circle", clicks ? clicks.map((click) => dot(click, true)) : points.map((point, number) => dot(point, number === chosen)));
    const named = chosen !== null && [`Point ${chosen + 1} of ${points.length}`, featureOf(chosen)?.name].filter(Boolean).join(", ");
    fill(status, clicks ? el("b", {}, `Click the middle of ${THREE_CLICKS[clicks.length]}.`) : named ? `${named}. Arrow keys move it; N and P go on.` : EDITOR_HELP);
    (undo.disabled = !done.length), (redo.disabled = !undone.length), (place.ariaPressed = Boolean(clicks));
  }

  function showFace() {
    const corners = clicks ? [[0, 0], face.size] : points;
    const [[left, right], [top, bottom]] = [0, 1].map((axis) => [Math.min, Math.max].map((end) => end(...corners.map((point) => point[axis]))));
    camera = { x: (left + right) / 2, y: (top + bottom) / 2, side: Math.max(right - left, bottom - top) * (clicks ? 1 : 1.35) };
    draw();
  }

  // The point `[x, y]` stays where it is on the screen.
  function zoomBy(factor, [x, y] = points[chosen] ?? [camera.x, camera.y]) {
    const side = Math.min(Math.max(camera.side / factor, 12), 2 * Math.max(...face.size)), share = side / camera.side;
    camera = { x: x + (camera.x - x) * share, y: y + (camera.y - y) * share, side };
    draw();
  }

  function setPoints(next) {
    points = next;
    session.actLatest("move_landmarks", points);
    draw();
  }

  function moved(from, [dx, dy], wholeFeature) {
    const moving = wholeFeature ? featureOf(chosen)?.lines.flat() ?? [...from.keys()] : [chosen];
    return from.map(([x, y], number) => (moving.includes(number) ? [x + dx, y + dy] : [x, y]));
  }

  const remember = () => (done.push(points), (undone = []));

  function travel(from, to) {
    if (!from.length || drag) return;
    to.push(points);
    setPoints(from.pop());
    canvas.focus({ preventScroll: true }); // The button may now be disabled, and would lose the keys.
  }

  function click(at) {
    clicks.push(at);
    if (clicks.length < THREE_CLICKS.length) return;
    remember();
    session.act("place_landmarks", clicks);
    clicks = null;
  }

  canvas.onpointerdown = (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    chosen = clicks ? null : nearest(pointerAt(event));
    drag = { x: event.clientX, y: event.clientY, camera, points, wholeFeature: event.shiftKey, started: false };
    draw();
  };
  canvas.onpointermove = (event) => {
    if (!drag) return (canvas.style.cursor = clicks ? "crosshair" : nearest(pointerAt(event)) === null ? "grab" : "move");
    const [dx, dy] = [(event.clientX - drag.x) * unit(), (event.clientY - drag.y) * unit()];
    if (!drag.started && Math.hypot(dx, dy) < (clicks ? 5 : 1) * unit()) return;
    if (!drag.started && chosen !== null) remember();
    drag.started = true;
    if (chosen !== null) return setPoints(moved(drag.points, [dx, dy], drag.wholeFeature));
    camera = { ...camera, x: drag.camera.x - dx, y: drag.camera.y - dy };
    draw();
  };
  canvas.onlostpointercapture = (event) => {
    const { started } = drag ?? {};
    drag = null;
    if (clicks && !started) click(pointerAt(event));
    if (started && chosen !== null) setPoints(points); // The reply puts back points that were refused.
    draw();
  };
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    if (!drag) zoomBy(Math.exp(-event.deltaY / (event.deltaMode ? 12 : 400)), pointerAt(event));
  }, { passive: false });

  function onkeydown(event) {
    const { key, shiftKey, repeat } = event, letter = key.toLowerCase(), command = event.ctrlKey || event.metaKey;
    if (command && letter === "z") (shiftKey ? redo : undo).click();
    else if (command || event.altKey || drag) return;
    else if (key === "Escape") (clicks ? place : close).click();
    else if ("+=-".includes(key)) zoomBy(key === "-" ? 1 / 1.5 : 1.5);
    else if (letter === "n") chosen = ((chosen ?? -1) + 1) % points.length;
    else if (letter === "p") chosen = ((chosen ?? 0) + points.length - 1) % points.length;
    else if (key in ARROWS && chosen !== null) {
      if (!repeat) remember();
      setPoints(moved(points, ARROWS[key].map((step) => step * unit()), shiftKey));
    } else return;
    event.preventDefault();
    event.stopPropagation();
    draw();
  }

  async function loadPictures(photo) {
    const reply = await session.ask("editor_pictures", { of: photo });
    if (reply && same(photo, face?.photo)) fill(pictures, reply.pictures.map((each) => svg("image", { ...each, preserveAspectRatio: "none" })));
  }

  session.onReply(({ editor }, isLast) => {
    const before = face;
    element.hidden = !(face = editor);
    if (!face) return;
    const opened = face.slot !== before?.slot;
    if (!same(face.photo, before?.photo)) loadPictures(face.photo);
    if (opened || (isLast && !drag)) points = face.points;
    if (!opened) return draw();
    (done = []), (undone = []), (chosen = null), (clicks = face.unplaced ? [] : null);
    session.messages.clear(); // One that says that no face was found would cover the editor.
    place.hidden = !face.features.length;
    fill(pictures);
    fill(title, "Landmarks of ", el(`span.tag.tag-${face.letter}`, {}, face.letter), " ", el("span.st-quiet", {}, face.name));
    showFace();
    canvas.focus({ preventScroll: true });
  });
  new ResizeObserver(draw).observe(canvas);
  return element;
}
