// The way from Gradio's events to the pages. Gradio mounts a page only when its tab is first shown.

const studioPages = {};

// `layout` promises where a page of Gradio's components takes dropped files, once those components are there.
function pageSlot(key) {
  if (studioPages[key]) return studioPages[key];
  const slot = (studioPages[key] = { session: null, waiting: [] });
  slot.layout = new Promise((resolve) => (slot.laidOut = resolve));
  return slot;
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

// `choices` pairs each tab's text with its value. A tab that does not fit is a button in the bar's menu.
function onTabClick(root, choices, choose) {
  root.addEventListener("click", ({ target }) => {
    const value = new Map(choices).get(target.closest(".tab-wrapper button")?.textContent.trim());
    if (value) choose(value);
  });
}

// Pasted files go to the page that is showing, as if they were dropped under the pointer.
addEventListener("paste", ({ clipboardData }) => {
  const page = [...document.querySelectorAll(".st-accepts-files")].find((each) => each.offsetParent);
  const pointed = [...document.querySelectorAll(":hover")].at(-1);
  if (page && clipboardData.files.length) page.takeFiles([...clipboardData.files], pointed ?? page);
});

// The token of the printed address is kept for this host and port, and leaves the address bar.
function studioToken() {
  const address = new URL(location), token = address.searchParams.get("token");
  if (token) {
    localStorage.setItem("studio token", token);
    address.searchParams.delete("token");
    history.replaceState(null, "", address);
  }
  return localStorage.getItem("studio token");
}
studioToken();

// For the next load in this browser tab: each page's state, and which page was showing.
const lastShownPage = () => sessionStorage.getItem(`shown at ${location.pathname}`) ?? "";
addEventListener("pagehide", () => {
  for (const [key, { session, memory, isShown }] of Object.entries(studioPages)) {
    if (isShown?.()) sessionStorage.setItem(`shown at ${location.pathname}`, key);
    if (session?.state) sessionStorage.setItem(memory, JSON.stringify(session.state));
  }
});
