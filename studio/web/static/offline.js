// The exported map's host: it answers from what the file holds.

const held = JSON.parse(document.getElementById("held").textContent), pictured = Object.keys(held.images).length;
const answers = {
  describe: ({ state }) => ({ ...held.describe, state: { ...held.describe.state, ...state } }),
  points: ({ side }) => held.points[side],
  colouring: ({ state }) => held.colouring[state.colour],
  cards: ({ places }) => ({ cards: places.map((place) => ({ place, name: held.names[place], label: held.labels[place], image: held.images[place] })) }),
  csv: ({ state }) => ({ file: "selection.csv", content: held.csv[0] + state.selection.map((place) => held.csv[place + 1]).join("") }),
};
mount(document.getElementById("map"), {
  offline: true,
  plotly: window.Plotly,
  call: async (request) => answers[request.ask](request.with),
  changed: () => {},
  hasImage: (place) => place in held.images,
  notice: pictured < held.describe.sides[0].count && ` This file holds ${counted(pictured, "thumbnail")}, to keep it small.`,
}).show(held.describe.state);
