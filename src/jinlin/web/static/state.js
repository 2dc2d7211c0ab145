// The URL holds a view's whole state. The server renders every page, and an update replaces the
// elements marked `data-region` with those of the page at the current URL.

// A decision's controls stay disabled this long after they appear, so that no key decides an unseen pair.
const MIN_DISPLAY_MS = 250;
const POLL_INTERVAL_MS = 500;

const serverHtml = new WeakMap();
let latestRequestId = 0;
let isWriting = false;
let pollTimer;

export function getQuery() {
  return new URLSearchParams(location.search);
}

/** Apply `changes` to the URL. A value is a string, a list of strings, or null to remove the parameter. */
export function updateQuery(changes, { push = false } = {}) {
  const url = new URL(location);
  for (const [name, value] of Object.entries(changes)) {
    url.searchParams.delete(name);
    for (const item of [value].flat()) if (item !== null && item !== "") url.searchParams.append(name, item);
  }
  latestRequestId++; // A reply for the previous URL is now stale.
  document.body.setAttribute("aria-busy", "true");
  setUrl(url, push);
}

/** Return the changes that remove the parameters in `patterns`: names, or prefixes that end with a dot. */
export function getResetChanges(patterns) {
  const isReset = (name) => patterns.split(" ").some((pattern) => (pattern.endsWith(".") ? name.startsWith(pattern) : name === pattern));
  return Object.fromEntries([...getQuery().keys()].filter(isReset).map((name) => [name, null]));
}

function setUrl(url, push = false) {
  history[push ? "pushState" : "replaceState"](null, "", url);
  updateStatefulLinks();
}

/** A link marked `data-keep-query` gets the current parameters, or only those that the attribute lists. */
function updateStatefulLinks() {
  for (const link of document.querySelectorAll("a[data-keep-query]")) {
    link.dataset.baseUrl ??= link.href;
    const url = new URL(link.dataset.baseUrl);
    const query = getQuery();
    const names = link.dataset.keepQuery ? link.dataset.keepQuery.split(" ") : [...query.keys(), ...url.searchParams.keys()];
    for (const name of new Set(names)) {
      url.searchParams.delete(name);
      for (const value of query.getAll(name)) url.searchParams.append(name, value);
    }
    link.href = url;
  }
}

export function showAlert(text) {
  const alert = document.getElementById("alert");
  alert.textContent = text ?? "";
  alert.hidden = !text;
}

export function showOfflineAlert() {
  showAlert(document.getElementById("alert").dataset.offlineText);
}

/** Fetch and parse a page. Resolves to null when the server is unreachable. */
async function fetchPage(url, options) {
  try {
    const response = await fetch(url, options);
    return { url: new URL(response.url), ok: response.ok, status: response.status, page: new DOMParser().parseFromString(await response.text(), "text/html") };
  } catch {
    return null;
  }
}

function replaceRegions(page) {
  const focused = document.activeElement;
  for (const region of document.querySelectorAll("[data-region]")) {
    const replacement = page.getElementById(region.id);
    if (!replacement || replacement.outerHTML === serverHtml.get(region)) continue;
    serverHtml.set(replacement, replacement.outerHTML);
    const openIds = [...region.querySelectorAll("details[id][open]")].map((details) => details.id);
    region.replaceWith(replacement);
    for (const id of openIds) document.getElementById(id)?.setAttribute("open", "");
  }
  if (!focused.isConnected) restoreFocus(focused);
}

function restoreFocus(previous) {
  const element = previous.id && document.getElementById(previous.id);
  // Space or Enter on a focused decision button would decide the next pair.
  if (!element || element.closest("[data-guard]")) return;
  element.focus({ preventScroll: true });
  if (["text", "search"].includes(previous.type)) {
    element.value = previous.value;
    element.setSelectionRange(previous.selectionStart, previous.selectionEnd);
  }
}

function setGuardsDisabled(disabled) {
  for (const fieldset of document.querySelectorAll("[data-guard]")) fieldset.disabled = disabled;
}

function showReply(reply) {
  if (!reply) {
    showOfflineAlert();
  } else if (reply.page.body.dataset.view !== document.body.dataset.view) {
    showAlert((reply.page.querySelector("[data-error]") ?? reply.page.body).textContent.trim());
  } else {
    showAlert(null);
    replaceRegions(reply.page);
  }
  finishUpdate();
  return reply?.ok ?? false;
}

function finishUpdate() {
  document.body.removeAttribute("aria-busy");
  updateStatefulLinks();
  clearTimeout(pollTimer);
  if (document.querySelector("[data-poll]")) pollTimer = setTimeout(refreshPage, POLL_INTERVAL_MS);
  document.dispatchEvent(new Event("page:updated"));
}

/** Render the current URL. Resolves to whether the page now shows it. */
export async function refreshPage() {
  if (isWriting) return false; // The write's reply renders the page.
  const requestId = ++latestRequestId;
  document.body.setAttribute("aria-busy", "true");
  const reply = await fetchPage(location.href);
  return requestId === latestRequestId && showReply(reply);
}

/** POST `body` to `url` and render the reply. A write that starts while another is pending is dropped. */
export async function submitWrite(url, body) {
  if (isWriting) return;
  isWriting = true;
  latestRequestId++;
  setGuardsDisabled(true);
  document.body.setAttribute("aria-busy", "true");
  const startUrl = location.href;
  const reply = await fetchPage(url, { method: "POST", body });
  isWriting = false;
  if (reply?.ok && reply.url.pathname !== location.pathname) return location.assign(reply.url);
  if (reply?.ok && location.href !== startUrl) {
    await refreshPage();
  } else {
    if (reply?.status === 409) await refreshPage(); // The page is stale, and the reply says why.
    if (reply?.ok) setUrl(reply.url);
    showReply(reply);
  }
  setGuardsDisabled(true);
  setTimeout(() => isWriting || setGuardsDisabled(false), MIN_DISPLAY_MS);
}

export function initializeState() {
  for (const region of document.querySelectorAll("[data-region]")) serverHtml.set(region, region.outerHTML);
  // Back and Forward change the forms too, which lie outside the regions.
  let shownUrl = location.href;
  document.addEventListener("page:updated", () => (shownUrl = location.href));
  addEventListener("popstate", () => location.href.split("#")[0] !== shownUrl.split("#")[0] && location.reload());
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  finishUpdate();
}
