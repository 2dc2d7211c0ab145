// Figures come from the server as plotly JSON. plotly.js is large, so only pages with a figure load it.
const CONFIG = {
  displaylogo: false,
  responsive: true,
  showSendToCloud: false,
  modeBarButtons: [],
};

const startedFigures = new WeakSet();
let plotlyPromise;

function loadPlotly() {
  plotlyPromise ??= new Promise((onload) => {
    document.head.append(Object.assign(document.createElement("script"), { src: "/plotly.js", onload }));
  });
  return plotlyPromise;
}

async function fetchFigure(element) {
  const size = new URLSearchParams({ width: element.clientWidth, height: element.clientHeight });
  const response = await fetch(`${element.dataset.figure}&${size}`).catch(() => null);
  return response?.ok ? response.json() : null;
}

function openUrl(url, query) {
  location.href = `${url}&${new URLSearchParams(query)}`;
}

async function drawFigure(element) {
  const [figure] = await Promise.all([fetchFigure(element), loadPlotly()]);
  if (!figure) return element.append(document.body.dataset.figureErrorText);
  await Plotly.newPlot(element, figure.data, figure.layout, CONFIG);
  const { pairUrl, wordUrl } = element.dataset;
  element.on("plotly_click", ({ points: [{ customdata }] }) => {
    if (wordUrl) openUrl(wordUrl, { word: customdata });
    if (pairUrl && customdata?.every(Boolean)) openUrl(pairUrl, { left: customdata[0], right: customdata[1] });
  });
  element.on("plotly_clickannotation", ({ annotation }) => wordUrl && openUrl(wordUrl, { word: annotation.name }));
  element.dataset.drawn = "";
}

export function drawFigures() {
  for (const element of document.querySelectorAll("[data-figure]")) {
    if (!startedFigures.has(element)) drawFigure(element);
    startedFigures.add(element);
  }
}

document.addEventListener("click", ({ target }) => {
  const filename = target.dataset.saveFigure;
  if (filename) Plotly.downloadImage(filename, { format: "svg", filename });
});
