// An exported file as the host of the map page. It answers from the replies that the file holds.

const replies = JSON.parse(document.getElementById("replies").textContent), pictured = Object.keys(replies.images).length;
const answers = {
  act: ({ state, action: [, name, value] }) => ({ ...replies.first, controls: {}, state: { ...state, [name]: value } }),
  points: ({ side }) => replies.points[side],
  colouring: ({ state }) => replies.colouring[state.colour],
  cards: ({ indices }) => ({ cards: indices.map((index) => ({ subject: index, name: replies.names[index], label: replies.labels[index], image: replies.images[index] })) }),
  selection_csv: ({ state }) => ({ file: "selection.csv", content: replies.csv[0] + state.selection.map((index) => replies.csv[index + 1]).join("") }),
};
mount(document.getElementById("map"), {
  offline: true,
  plotly: window.Plotly,
  call: async (request) => answers[request.ask](request.with),
  hasImage: (index) => index in replies.images,
  notice: pictured < replies.first.summary.count && ` This file holds ${counted(pictured, "thumbnail")}, to keep it small.`,
}).receive(replies.first);
