// Cuts the text area's text as it is typed, and lets a person correct each sentence by clicking.
import { getQuery, showAlert, showOfflineAlert } from "./state.js";

const TYPING_DELAY_MS = 60;
const STORAGE_KEY = "jinlin-cut-text";
const SENTENCE_END_PATTERN = /[。！？!?\n]/;

const textArea = document.getElementById("text");
const output = document.getElementById("tokens");
const tokensBySentence = new WeakMap();
let latestRequestId = 0;
let typingTimer;

function createElement(tag, className, children) {
  const element = Object.assign(document.createElement(tag), { className });
  for (const child of children) element.append(child);
  return element;
}

function splitSentences(words) {
  const sentences = [[]];
  for (const word of words) {
    if (word.trim()) sentences.at(-1).push(word);
    if (SENTENCE_END_PATTERN.test(word)) sentences.push([]);
  }
  return sentences.filter((tokens) => tokens.length);
}

/** Only a sentence that is being edited has an element for each character, which keeps long texts fast. */
function renderSentence(sentence, tokens, isEditable) {
  tokensBySentence.set(sentence, tokens);
  const renderCharacters = (token) => [...token].map((character) => createElement("span", "character", [character]));
  sentence.replaceChildren(createElement("span", "", tokens.map((token) => createElement("span", "token", isEditable ? renderCharacters(token) : [token]))));
  return sentence;
}

/** Return `tokens` with the boundary after character `characterIndex` of token `tokenIndex` added or removed. */
function toggleBoundary(tokens, tokenIndex, characterIndex) {
  const characters = [...tokens[tokenIndex]];
  if (characterIndex === characters.length - 1) return tokens.toSpliced(tokenIndex, 2, tokens.slice(tokenIndex, tokenIndex + 2).join(""));
  return tokens.toSpliced(tokenIndex, 1, characters.slice(0, characterIndex + 1).join(""), characters.slice(characterIndex + 1).join(""));
}

async function cutText() {
  const requestId = ++latestRequestId;
  const body = JSON.stringify({ name: getQuery().get("name"), text: textArea.value.toWellFormed() });
  const response = await fetch(textArea.dataset.cutUrl, { method: "POST", headers: { "Content-Type": "application/json" }, body }).catch(() => null);
  const reply = await response?.json();
  if (requestId !== latestRequestId) return;
  if (!response) return showOfflineAlert();
  showAlert(reply.message);
  const sentences = splitSentences((reply.tokens ?? []).map(({ word }) => word));
  output.replaceChildren(createElement("div", "", sentences.map((tokens) => renderSentence(createElement("div", "sentence", []), tokens, false))));
}

function makeEditable({ target }) {
  const sentence = target.closest(".sentence");
  if (sentence && !sentence.querySelector(".character")) renderSentence(sentence, tokensBySentence.get(sentence), true);
}

function handleClick({ clientX, clientY }) {
  // On a touch screen the characters appear only after the finger is down, so the event's target is stale.
  const character = document.elementFromPoint(clientX, clientY)?.closest(".character");
  if (!character) return;
  const getIndex = (element) => [...element.parentElement.children].indexOf(element);
  const sentence = character.closest(".sentence");
  const tokens = toggleBoundary(tokensBySentence.get(sentence), getIndex(character.parentElement), getIndex(character));
  const form = document.getElementById("save-form").content.firstElementChild.cloneNode(true);
  form.elements.sentence.value = tokens.join(" ");
  form.addEventListener("submit", () => document.addEventListener("page:updated", () => document.getElementById("alert").hidden && form.remove(), { once: true }));
  renderSentence(sentence, tokens, true).append(form);
}

textArea.value ||= sessionStorage.getItem(STORAGE_KEY) ?? "";
textArea.addEventListener("input", () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(cutText, TYPING_DELAY_MS);
});
addEventListener("pagehide", () => sessionStorage.setItem(STORAGE_KEY, textArea.value));
output.addEventListener("pointerover", makeEditable);
output.addEventListener("click", handleClick);
cutText();
