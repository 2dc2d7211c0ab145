// A map of places on a plain background, since the page loads no tiles.
// A feature is {status, url, points: [[lng, lat, sourceIndex, name], ...]}: one link, entity or change.
// If `data-map` gives the features' URL, the viewport is the page's `box` parameter, which also filters the
// table beside the map. Otherwise the features are in the page.
import { getQuery, refreshPage, updateQuery } from "./state.js";

const METERS_PER_DEGREE = 111_195;
const MIN_METERS_PER_PIXEL = 0.1;
const MAX_METERS_PER_PIXEL = 60_000;
const MIN_FIT_METERS_PER_PIXEL = 0.8;
const STREET_METERS_PER_PIXEL = 2;
const MAX_LABELED_FEATURES = 60;
const MAX_LABEL_LENGTH = 22;
const LABEL_FONT_PIXELS = 12;
const DISTANT_END_PIXELS = 30;
const HOVER_RADIUS_PIXELS = 14;
const CLICK_TOLERANCE_PIXELS = 4;
const SETTLE_DELAY_MS = 150;
const SOURCE_COLOR_COUNT = 6;

function createSvgElement(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

function clamp(value, minimum, maximum) {
  return Math.min(Math.max(value, minimum), maximum);
}

function estimateTextWidth(text) {
  return [...text].reduce((width, character) => width + (character > "\u2e7f" ? 1 : 0.58), 0) * LABEL_FONT_PIXELS;
}

function doBoxesOverlap(first, second) {
  return first.left < second.right && second.left < first.right && first.top < second.bottom && second.top < first.bottom;
}

class PlaceMap {
  features = [];
  pointers = new Map();
  center = [0, 0];
  metersPerPixel = 1;

  constructor(element) {
    this.element = element;
    this.svg = element.querySelector("svg");
    this.tooltip = element.querySelector(".map-tooltip");
    this.followsQuery = Boolean(element.dataset.map);
    this.highlightLayer = createSvgElement("g", { class: "highlight" });
    this.addListeners();
  }

  addListeners() {
    this.svg.addEventListener("wheel", (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      this.zoomAt(this.getPointerPosition(event), 2 ** clamp(pixels / 200, -1, 1));
    }, { passive: false });
    this.svg.addEventListener("pointerdown", (event) => {
      this.svg.setPointerCapture(event.pointerId);
      this.pointers.set(event.pointerId, this.getPointerPosition(event));
      this.dragDistance = 0;
    });
    this.svg.addEventListener("pointermove", (event) => this.handlePointerMove(event));
    this.svg.addEventListener("pointercancel", (event) => this.pointers.delete(event.pointerId));
    this.svg.addEventListener("pointerleave", () => this.showFeature(null));
    this.svg.addEventListener("pointerup", (event) => {
      this.pointers.delete(event.pointerId);
      const feature = this.dragDistance < CLICK_TOLERANCE_PIXELS && this.findFeatureAt(this.getPointerPosition(event));
      if (feature?.url && event.button === 0) location.href = feature.url;
    });
    for (const button of this.element.querySelectorAll("[data-zoom]")) {
      button.addEventListener("click", () => this.zoomAt([this.width / 2, this.height / 2], Number(button.dataset.zoom)));
    }
    document.addEventListener("pointerover", ({ target }) => {
      if (!this.element.contains(target)) this.highlightPoints(JSON.parse(target.closest("[data-points]")?.dataset.points ?? "[]"));
    });
    document.addEventListener("page:updated", () => this.loadFeatures());
    new ResizeObserver(() => this.drawFeatures()).observe(this.element);
  }

  get width() { return this.element.clientWidth; }
  get height() { return this.element.clientHeight; }

  /** Degrees of longitude and of latitude in one pixel. */
  get degreesPerPixel() {
    const latitudeStep = this.metersPerPixel / METERS_PER_DEGREE;
    return [latitudeStep / Math.cos((this.center[1] * Math.PI) / 180), latitudeStep];
  }

  createProjection() {
    const [[lngStep, latStep], [centerLng, centerLat], { width, height }] = [this.degreesPerPixel, this.center, this];
    return ([lng, lat]) => [width / 2 + (lng - centerLng) / lngStep, height / 2 - (lat - centerLat) / latStep];
  }

  getPointerPosition({ clientX, clientY }) {
    const { left, top } = this.svg.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  getViewportBox() {
    const [[lngStep, latStep], [lng, lat]] = [this.degreesPerPixel, this.center];
    const [halfLng, halfLat] = [(lngStep * this.width) / 2, (latStep * this.height) / 2];
    const box = [Math.max(lng - halfLng, -180), Math.max(lat - halfLat, -90), Math.min(lng + halfLng, 180), Math.min(lat + halfLat, 90)];
    return box.map((degrees) => degrees.toFixed(6)).join();
  }

  fitBox([west, south, east, north], margin, minMetersPerPixel) {
    this.center = [(west + east) / 2, clamp((south + north) / 2, -80, 80)];
    const lngSpan = (east - west) * Math.cos((this.center[1] * Math.PI) / 180);
    const degreesPerPixel = Math.max(lngSpan / this.width, (north - south) / this.height);
    this.metersPerPixel = clamp(degreesPerPixel * METERS_PER_DEGREE * margin, minMetersPerPixel, MAX_METERS_PER_PIXEL);
  }

  panBy(dx, dy) {
    const [lngStep, latStep] = this.degreesPerPixel;
    this.center = [clamp(this.center[0] - dx * lngStep, -179, 179), clamp(this.center[1] + dy * latStep, -80, 80)];
  }

  zoomAt([x, y], factor) {
    const [dx, dy] = [x - this.width / 2, y - this.height / 2];
    this.panBy(-dx, -dy);
    this.metersPerPixel = clamp(this.metersPerPixel * factor, MIN_METERS_PER_PIXEL, MAX_METERS_PER_PIXEL);
    this.panBy(dx, dy);
    this.finishMove();
  }

  handlePointerMove(event) {
    const position = this.getPointerPosition(event);
    const previous = this.pointers.get(event.pointerId);
    if (!previous) return this.showFeature(this.findFeatureAt(position), position);
    this.pointers.set(event.pointerId, position);
    const [dx, dy] = [position[0] - previous[0], position[1] - previous[1]];
    this.dragDistance += Math.hypot(dx, dy);
    if (this.dragDistance < CLICK_TOLERANCE_PIXELS) return;
    const other = [...this.pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other) {
      const getSpread = ([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
      return this.zoomAt(other, getSpread(previous) / getSpread(position));
    }
    this.panBy(dx, dy);
    this.finishMove();
  }

  finishMove() {
    this.showFeature(null);
    this.drawFeatures();
    if (!this.followsQuery) return;
    clearTimeout(this.settleTimer);
    this.settleTimer = setTimeout(() => {
      this.settleTimer = null;
      this.shownBox = this.getViewportBox();
      updateQuery({ box: this.shownBox, page: null });
      refreshPage();
    }, SETTLE_DELAY_MS);
  }

  async fetchFeatures() {
    if (!this.followsQuery) return JSON.parse(document.getElementById("map-features").dataset.features);
    const response = await fetch(`${this.element.dataset.map}?${getQuery()}`).catch(() => null);
    return response?.ok && response.json();
  }

  async loadFeatures() {
    const requestId = (this.latestRequestId = Symbol());
    const reply = await this.fetchFeatures();
    if (!reply || requestId !== this.latestRequestId) return;
    this.features = reply.features;
    this.element.querySelector(".map-note").textContent = reply.note;
    const box = this.followsQuery ? getQuery().get("box") : null;
    if (!this.settleTimer) {
      if (box && box !== this.shownBox) this.fitBox(box.split(",").map(Number), 1, MIN_METERS_PER_PIXEL);
      if (!box && reply.bounds) this.fitBox(reply.bounds, this.followsQuery ? 1.15 : 1.6, MIN_FIT_METERS_PER_PIXEL);
      this.shownBox = box;
    }
    this.drawFeatures();
    this.element.dataset.drawn = "";
  }

  drawFeatures() {
    const [project, { width, height }] = [this.createProjection(), this];
    this.visibleFeatures = this.features
      .map((feature) => ({ ...feature, pixels: feature.points.map(project) }))
      .filter(({ pixels }) => pixels.some(([x, y]) => x > -20 && x < width + 20 && y > -20 && y < height + 20));
    // One path for each style: a segment of zero length with round caps draws a dot.
    const [singleDots, links, linkedDots] = [{}, {}, {}];
    for (const { status, points, pixels } of this.visibleFeatures) {
      const positions = pixels.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`);
      for (const position of positions.slice(1)) {
        (links[`link ${status}`] ??= []).push(`M${positions[0]}L${position}`);
        // The halo shows a link whose ends coincide.
        (links[`link halo ${status}`] ??= []).push(`M${positions[0]}h0M${position}h0`);
      }
      points.forEach(([, , sourceIndex], index) => {
        const style = `dot source-${sourceIndex % SOURCE_COLOR_COUNT} ${points.length > 1 ? "linked" : "single"}`;
        ((points.length > 1 ? linkedDots : singleDots)[style] ??= []).push(`M${positions[index]}h0`);
      });
    }
    const createPaths = (styles) => Object.keys(styles).sort().map((style) => createSvgElement("path", { class: style, d: styles[style].join("") }));
    const showsLabels = this.visibleFeatures.length <= MAX_LABELED_FEATURES || this.metersPerPixel <= STREET_METERS_PER_PIXEL;
    this.svg.classList.toggle("dense", this.visibleFeatures.length > 300);
    this.svg.replaceChildren(...[singleDots, links, linkedDots].flatMap(createPaths), ...(showsLabels ? this.createLabels() : []), this.highlightLayer);
    this.drawScaleBar();
  }

  /** A label for each feature, and for each of its distant ends, that has room on one of its four sides. */
  createLabels() {
    const [boxes, labels, { width: mapWidth }] = [[], [], this];
    const ends = this.visibleFeatures.flatMap(({ points, pixels }) => pixels
      .map(([x, y], index) => ({ x, y, name: points[index][3] }))
      .filter(({ x, y }, index) => !index || Math.hypot(x - pixels[0][0], y - pixels[0][1]) > DISTANT_END_PIXELS));
    if (ends.length <= 2 * MAX_LABELED_FEATURES) boxes.push(...ends.map(({ x, y }) => ({ left: x - 3, top: y - 3, right: x + 3, bottom: y + 3 })));
    for (const { x, y, name } of ends) {
      const characters = [...name];
      const text = characters.slice(0, MAX_LABEL_LENGTH).join("") + (characters.length > MAX_LABEL_LENGTH ? "…" : "");
      const width = estimateTextWidth(text);
      const box = [[x + 10, y - 7], [x - 10 - width, y - 7], [x - width / 2, y - 24], [x - width / 2, y + 10]]
        .map(([left, top]) => ({ left, top, right: left + width, bottom: top + LABEL_FONT_PIXELS + 3 }))
        .find((box) => box.left >= 0 && box.right <= mapWidth && !boxes.some((other) => doBoxesOverlap(box, other)));
      if (!box) continue;
      boxes.push(box);
      labels.push(createSvgElement("text", { x: box.left, y: box.top + LABEL_FONT_PIXELS - 1 }, text));
    }
    return labels;
  }

  drawScaleBar() {
    const maxMeters = this.metersPerPixel * 100;
    const magnitude = 10 ** Math.floor(Math.log10(maxMeters));
    const meters = magnitude * [5, 2, 1].find((step) => step * magnitude <= maxMeters);
    const bar = this.element.querySelector(".map-scale");
    bar.style.width = this.features.length ? `${meters / this.metersPerPixel}px` : "0";
    bar.textContent = !this.features.length ? "" : meters < 1000 ? `${meters} m` : `${meters / 1000} km`;
  }

  findFeatureAt([x, y]) {
    let [nearest, minDistance] = [null, HOVER_RADIUS_PIXELS];
    for (const feature of this.visibleFeatures) {
      const distance = Math.min(...feature.pixels.map(([pointX, pointY]) => Math.hypot(pointX - x, pointY - y)));
      if (distance < minDistance) [nearest, minDistance] = [feature, distance];
    }
    return nearest;
  }

  highlightPoints(points) {
    const circles = points.map(this.createProjection()).map(([cx, cy]) => createSvgElement("circle", { cx, cy, r: 11 }));
    this.highlightLayer.replaceChildren(...circles);
  }

  showFeature(feature, [x, y] = []) {
    this.highlightPoints(feature?.points ?? []);
    this.tooltip.hidden = !feature;
    this.svg.classList.toggle("pointing", Boolean(feature?.url));
    for (const row of document.querySelectorAll("tr[data-url]")) row.classList.toggle("table-active", row.dataset.url === feature?.url);
    if (!feature) return;
    this.tooltip.replaceChildren(...feature.points.map(([, , sourceIndex, name]) =>
      Object.assign(document.createElement("div"), { className: `swatch source-${sourceIndex % SOURCE_COLOR_COUNT}`, textContent: name })));
    this.tooltip.style.left = `${clamp(x + 14, 0, this.width - this.tooltip.offsetWidth)}px`;
    this.tooltip.style.top = `${y + 14 + this.tooltip.offsetHeight > this.height ? y - 14 - this.tooltip.offsetHeight : y + 14}px`;
  }
}

export function createMaps() {
  for (const element of document.querySelectorAll("[data-map]")) new PlaceMap(element);
}
