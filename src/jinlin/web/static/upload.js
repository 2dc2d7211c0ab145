// A chosen file is uploaded at once. Its workspace path goes into the URL parameter that `data-upload` names.
import { getResetChanges, refreshPage, showAlert, showOfflineAlert, updateQuery } from "./state.js";

export async function uploadFiles(input) {
  const { upload: parameter, uploadUrl, resets, maxBytes, tooLargeText } = input.dataset;
  const files = [...input.files];
  if (!files.length) return;
  if (files.reduce((total, file) => total + file.size, 0) > maxBytes) return showAlert(tooLargeText);
  const body = new FormData();
  for (const file of files) body.append("file", file);
  const label = input.closest("label");
  label.classList.add("uploading");
  const response = await fetch(uploadUrl, { method: "POST", body }).catch(() => null);
  label.classList.remove("uploading");
  input.value = "";
  if (!response) return showOfflineAlert();
  const reply = await response.json();
  if (!response.ok) return showAlert(reply.message);
  updateQuery({ ...getResetChanges(`job page ${resets}`), [parameter]: reply.path });
  refreshPage();
}
