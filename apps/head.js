// The way from Gradio's events to the pages. Gradio mounts a page only when its tab is first shown.

const studioPages = {};

function pageSlot(key) {
  return (studioPages[key] ??= { session: null, waiting: [] });
}

function withPage(key, use) {
  const slot = pageSlot(key);
  if (slot.session) use(slot.session);
  else slot.waiting.push(use);
}

// Hands a page a saved view to show, or an action from another page. `keys` are those of this tab's pages.
function deliver({ key, state, warnings, action }, keys) {
  if (keys.includes(key)) withPage(key, (page) => (action ? page.act(...action) : page.show(state, warnings)));
  else keys.forEach((each) => withPage(each, (page) => page.show(null))); // The studio has restarted, and will say so.
}

// Pasted files go to the page that is showing, as if they were dropped under the pointer.
addEventListener("paste", ({ clipboardData }) => {
  const page = [...document.querySelectorAll(".st-accepts-files")].find((each) => each.offsetParent);
  const pointed = [...document.querySelectorAll(":hover")].at(-1);
  if (page && clipboardData.files.length) page.takeFiles([...clipboardData.files], pointed ?? page);
});
