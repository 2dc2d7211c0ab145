// Connects the templates' data attributes to the page state:
//   form[data-live]            GET: each field writes its URL parameter as it changes. POST: a write.
//   [data-resets="a b."]       The field also clears parameter `a`, and those that start with `b.`.
//   [data-values]              A range input whose positions stand for these values.
//   a[data-set]                Applies these JSON changes to the URL. [data-scroll] names the element to show.
//   [data-copy]                Copies the text of the element with this id.
//   [data-cursor]              The selected row, which is kept in view.
//   [aria-keyshortcuts]        Clicked by its key.
import { drawFigures } from "./figures.js";
import { createMaps } from "./map.js";
import { getQuery, getResetChanges, initializeState, refreshPage, submitWrite, updateQuery } from "./state.js";
import { uploadFiles } from "./upload.js";

const TYPING_DELAY_MS = 60;
let typingTimer;

function getFieldChanges(field) {
  const changes = getResetChanges(`page ${field.dataset.resets ?? ""}`);
  if (field.dataset.values) {
    changes[field.name] = JSON.parse(field.dataset.values)[field.value] || null;
  } else if (field.type === "checkbox") {
    const others = getQuery().getAll(field.name).filter((value) => value !== field.value);
    changes[field.name] = field.checked ? [...others, field.value] : others;
  } else {
    changes[field.name] = field.value;
  }
  return changes;
}

async function completeWord(input) {
  const prefix = input.value;
  const response = await fetch(`${input.list.dataset.source}&word=${encodeURIComponent(prefix)}`).catch(() => null);
  const words = response?.ok ? await response.json() : [];
  if (input.value === prefix) input.list.replaceChildren(...words.map((word) => new Option(word)));
}

function handleInput({ target: field, isComposing }) {
  if (field.list?.dataset.source) completeWord(field);
  if (field.type === "file") return field.dataset.upload && uploadFiles(field);
  if (!field.name || !field.form || isComposing) return;
  if ("navigate" in field.dataset) {
    updateQuery(getFieldChanges(field), { push: true });
    location.reload();
  } else if (field.form.dataset.live === "query") {
    updateQuery(getFieldChanges(field));
    clearTimeout(typingTimer);
    typingTimer = setTimeout(refreshPage, TYPING_DELAY_MS);
  }
}

function handleSubmit(event) {
  const { target: form, submitter } = event;
  if (!("live" in form.dataset)) return;
  event.preventDefault();
  const fields = new URLSearchParams(new FormData(form, submitter));
  if (form.getAttribute("method") === "post") {
    submitWrite(submitter?.getAttribute("formaction") ?? form.getAttribute("action"), fields);
  } else {
    if (form.dataset.live !== "query") updateQuery(Object.fromEntries(fields), { push: true });
    refreshPage();
  }
}

async function handleClick(event) {
  const { copy: copiedId } = event.target.dataset;
  if (copiedId) {
    getSelection().selectAllChildren(document.getElementById(copiedId));
    document.execCommand("copy"); // navigator.clipboard needs HTTPS off loopback.
  }
  const link = event.target.closest("a[data-set]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const { set, scroll } = link.dataset;
  updateQuery(JSON.parse(set), { push: true });
  if (!(await refreshPage()) || !scroll) return;
  const element = document.getElementById(scroll);
  const { top } = element.getBoundingClientRect();
  if (top < 0 || top > innerHeight * 0.7) element.scrollIntoView({ block: "start", behavior: "instant" });
}

function handleKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input:not([type=checkbox], [type=range]), textarea, select")) return;
  if (event.key === "/") {
    const searchBox = document.querySelector("input[type=search]");
    searchBox?.focus();
    return searchBox && event.preventDefault();
  }
  const control = document.querySelector(`[aria-keyshortcuts~="${CSS.escape(event.key)}" i]`);
  if (!control) return;
  event.preventDefault();
  if (!event.repeat && !document.body.hasAttribute("aria-busy")) control.click();
}

document.addEventListener("input", handleInput);
document.addEventListener("compositionend", handleInput);
document.addEventListener("submit", handleSubmit);
document.addEventListener("click", handleClick);
document.addEventListener("keydown", handleKey);
document.addEventListener("page:updated", drawFigures);
document.addEventListener("page:updated", () => {
  if (!document.activeElement.matches("input, select, a.word")) document.querySelector("[data-cursor]")?.scrollIntoView({ block: "nearest", behavior: "instant" });
});
createMaps();
initializeState();
