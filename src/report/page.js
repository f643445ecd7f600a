// The values under the pointer, and the zoom, of the report's page. The build embeds this file and
// allows it by its hash. It holds no figures of its own: it reads them from the charts' paths, as
// html_charts.c writes them. Text from the page is only ever moved as text.
// @ts-check
'use strict';

/**
 * @typedef {{name: string, style: string, path: Element, figures?: Float64Array}} Series
 * @typedef {{title: string, unit: string, svg: Element, top: Element, series: Series[]}} Chart
 * @typedef {{flag: HTMLElement, item: HTMLElement, from: number, to: number}} Period
 * @typedef {{name: string, stack: HTMLElement, backdrop: HTMLElement, cursor: HTMLElement,
 *            selection: HTMLElement, charts: Chart[], periods: Period[]}} Device
 */

/**
 * A host's charts. Places on the time axis are in points, of which `from` to `to` are in view.
 * @typedef {object} Host
 * @property {HTMLElement} root
 * @property {number} originMs
 * @property {number} pointMs
 * @property {number} points
 * @property {number} offsetS
 * @property {number} from
 * @property {number} to
 * @property {Device[]} devices
 * @property {{at: number, text: string}[]} notes
 * @property {HTMLElement} status
 * @property {HTMLElement} reset
 */

const DAY_S = 86400;
const TICK_STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];
const MOST_TICKS = 8;
const TICK_MARGIN = 0.04;
const FEWEST_POINTS = 8;
const LEAST_DRAG_PX = 5;
const MOST_EVENTS = 4;

/** @type {(root: ParentNode, selector: string) => HTMLElement} */
const one = (root, selector) => /** @type {HTMLElement} */ (root.querySelector(selector));
/** @type {(root: ParentNode, selector: string) => HTMLElement[]} */
const all = (root, selector) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);
/** @type {(value: number, low: number, high: number) => number} */
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

/** @type {(parent: Element, tag: string, style?: string, text?: string) => HTMLElement} */
function add(parent, tag, style = '', text = '') {
  const element = parent.appendChild(document.createElement(tag));
  element.className = style;
  element.textContent = text;
  return element;
}

// Figures and times, in the words of the rest of the report.

/** @type {(value: number) => string} */
function sayNumber(value) {
  const decimals = value >= 10 ? 1 : 2;
  return String(Number(value.toFixed(value >= 100 ? 0 : decimals)));
}

/** @type {(bytes: number) => string} */
function sayBytes(bytes) {
  const units = ['B', 'kB', 'MB', 'GB', 'TB', 'PB'];
  let unit = 0;
  for (; bytes >= 1024 && unit < units.length - 1; unit++) bytes /= 1024;
  return `${sayNumber(bytes)} ${units[unit]}`;
}

/** @type {(ms: number) => string} */
function sayMs(ms) {
  if (ms >= 7200e3) return `${sayNumber(ms / 3600e3)} h`;
  if (ms >= 120e3) return `${sayNumber(ms / 60e3)} min`;
  if (ms >= 999.5 || ms === 0) return `${sayNumber(ms / 1000)} s`;
  return ms >= 0.9995 ? `${sayNumber(ms)} ms` : `${sayNumber(ms * 1000)} us`;
}

/** @type {Record<string, (value: number) => string>} */
const SAY = {
  speed: kib => (kib < 1 ? `${sayNumber(kib)} kB/s` : `${sayBytes(kib * 1024)}/s`),
  size: kib => sayBytes(kib * 1024),
  ms: sayMs,
  number: sayNumber,
  percent: value => `${sayNumber(value)}%`,
};

/** @type {(localMs: number) => string} */
const sayTime = localMs => new Date(Math.round(localMs)).toISOString().slice(0, 19).replace('T', ' ');
/** In the log's own time zone, whatever the reader's is.
 * @type {(host: Host, point: number) => number} */
const localMsOf = (host, point) => host.originMs + point * host.pointMs + host.offsetS * 1000;
/** @type {(host: Host, ms: string | undefined) => number} */
const pointOf = (host, ms) => (Number(ms) - host.originMs) / host.pointMs;
/** @type {(host: Host, point: number) => number} */
const shareOf = (host, point) => (point - host.from) / (host.to - host.from);

/** @type {(host: Host, from: number, to: number) => string} */
function saySpan(host, from, to) {
  const start = sayTime(localMsOf(host, from));
  const end = sayTime(localMsOf(host, to));
  if (start === end) return start;
  return `${start} to ${start.slice(0, 10) === end.slice(0, 10) ? end.slice(11) : end}`;
}

// Reading the page.

/** NaN where it is unknown. A path is read when first needed.
 * @type {(host: Host, series: Series) => Float64Array} */
function figuresOf(host, series) {
  if (series.figures) return series.figures;
  const figures = new Float64Array(host.points).fill(NaN);
  let point = 0;
  let figure = NaN;
  for (const [, command, digits] of (series.path.getAttribute('d') ?? '').matchAll(/([M Vh])([\d.]+)/g)) {
    const number = Number(digits);
    if (command === 'M') {
      point = number;
    } else if (command === 'h') {
      figures.fill(figure, point, point + number);
      point += number;
    } else {
      figure = number;
    }
  }
  series.figures = figures;
  return figures;
}

/** @type {(figure: HTMLElement) => Chart} */
function readChart(figure) {
  const keys = all(figure, '.key');
  return {
    title: one(figure, 'b').textContent ?? '',
    unit: figure.dataset.unit ?? 'number',
    svg: one(figure, 'svg'),
    top: one(figure, '.top'),
    series: all(figure, 'path').map((path, i) => ({
      name: keys[i]?.textContent ?? '',
      style: path.getAttribute('class') ?? '',
      path,
    })),
  };
}

/** @type {(host: Host, section: HTMLElement) => Device} */
function readDevice(host, section) {
  const backdrop = one(section, '.backdrop');
  const [cursor, selection] = ['cursor', 'selection'].map(style => add(backdrop, 'div', style));
  cursor.hidden = selection.hidden = true;
  const periods = all(backdrop, '.label').map(flag => {
    const item = one(document, flag.getAttribute('href') ?? '');
    return {flag, item, from: pointOf(host, item.dataset.from), to: pointOf(host, item.dataset.to)};
  });
  return {
    name: one(section, 'h3 span').textContent ?? '',
    stack: one(section, '.stack'),
    backdrop, cursor, selection,
    charts: all(section, 'figure').map(readChart),
    periods: periods.sort((a, b) => a.from - b.from),
  };
}

/** @type {(article: HTMLElement, root: HTMLElement) => Host} */
function readHost(article, root) {
  const points = Number(root.dataset.points);
  /** @type {Host} */
  const host = {
    root, points, from: 0, to: points, devices: [], notes: [],
    originMs: Number(root.dataset.originMs),
    pointMs: Number(root.dataset.pointMs),
    offsetS: Number(root.dataset.offsetS),
    status: add(one(root, '.bar'), 'output'),
    reset: add(one(root, '.bar'), 'button', '', 'Reset zoom'),
  };
  host.devices = all(root, '.device').map(section => readDevice(host, section));
  host.notes = all(article, '[data-at]').map(item => ({
    at: pointOf(host, item.dataset.at),
    text: (item.lastChild?.textContent ?? '').trim(),
  }));
  return host;
}

// The zoom.

/** The same times as html_axis.c chooses.
 * @type {(host: Host, ticks: HTMLElement) => void} */
function drawTicks(host, ticks) {
  const [firstS, lastS] = [host.from, host.to].map(point => localMsOf(host, point) / 1000);
  const leastS = Math.floor(lastS - firstS) / MOST_TICKS;
  const stepS = TICK_STEPS_S.find(step => step >= leastS) ?? Math.ceil(leastS / DAY_S) * DAY_S;
  ticks.replaceChildren();
  for (let localS = Math.ceil(firstS / stepS) * stepS; localS < lastS; localS += stepS) {
    const share = (localS - firstS) / (lastS - firstS);
    const time = sayTime(localS * 1000);
    const date = `${MONTHS[Number(time.slice(5, 7)) - 1]} ${Number(time.slice(8, 10))}`;
    const text = localS % DAY_S === 0 ? date : time.slice(11, stepS < 60 ? 19 : 16);
    if (share > TICK_MARGIN && share < 1 - TICK_MARGIN) add(ticks, 'span', '', text).style.left = `${100 * share}%`;
  }
}

/** A finding's flag that would cover the one before it shows no label.
 * @type {(host: Host, device: Device, widthPx: number) => void} */
function drawFlags(host, device, widthPx) {
  let labelledPx = -Infinity;
  for (const {flag, from, to} of device.periods) {
    const share = clamp(shareOf(host, from), 0, 1);
    const labelPx = 14 + 8 * (flag.textContent ?? '').length;
    const isWorst = flag.classList.contains('worst');
    const isCrowded = !isWorst && share * widthPx - labelledPx < labelPx;
    flag.hidden = to < host.from || from > host.to;
    flag.style.left = `${100 * share}%`;
    flag.classList.toggle('crowded', isCrowded);
    if (!flag.hidden && !isCrowded && !isWorst) labelledPx = share * widthPx;
  }
}

/** The scale fits what is in view, so that a spike elsewhere does not flatten it.
 * @type {(host: Host, chart: Chart) => void} */
function drawChart(host, chart) {
  let top = chart.unit === 'percent' ? 100 : 0;
  for (const series of chart.series)
    for (const figure of figuresOf(host, series).subarray(host.from, host.to)) if (figure > top) top = figure;
  chart.svg.setAttribute('viewBox', `${host.from} 0 ${host.to - host.from} ${top || 1}`);
  chart.top.textContent = top > 0 ? SAY[chart.unit](top) : '';
}

/** @type {(host: Host) => void} */
function drawBar(host) {
  const isZoomed = host.to - host.from < host.points;
  host.root.classList.toggle('zoomed', isZoomed);
  host.reset.hidden = !isZoomed;
  host.status.textContent = isZoomed ? saySpan(host, host.from, host.to) : 'Point for values; drag to zoom.';
}

/** @type {(host: Host) => void} */
function placeFlags(host) {
  const widthPx = host.devices[0].backdrop.clientWidth;
  for (const device of host.devices) drawFlags(host, device, widthPx);
}

/** @type {(host: Host, from: number, to: number) => void} */
function zoom(host, from, to) {
  const width = Math.min(Math.max(Math.ceil(to) - Math.floor(from), FEWEST_POINTS), host.points);
  host.from = clamp(Math.round((from + to - width) / 2), 0, host.points - width);
  host.to = host.from + width;
  placeFlags(host);
  for (const device of host.devices) {
    one(device.backdrop, 'svg').setAttribute('viewBox', `${host.from} 0 ${width} 1`);
    drawTicks(host, one(device.backdrop, '.ticks'));
    for (const chart of device.charts) drawChart(host, chart);
  }
  drawBar(host);
  hideValues(host);
}

/** @type {(host: Host) => void} */
function resetZoom(host) {
  if (host.to - host.from < host.points) zoom(host, 0, host.points);
}

// The values under the pointer.

const tip = add(document.body, 'div', 'tip');
tip.hidden = true;

/** @type {(host: Host) => void} */
function hideValues(host) {
  tip.hidden = true;
  for (const device of host.devices) device.cursor.hidden = true;
}

/** Findings and notes between two places.
 * @type {(host: Host, device: Device, from: number, to: number) => void} */
function addEvents(host, device, from, to) {
  const periods = device.periods.filter(period => period.from < to && period.to > from);
  const notes = host.notes.filter(note => note.at >= from && note.at <= to);
  for (const {flag, item} of periods.slice(0, MOST_EVENTS)) {
    const line = add(tip, 'div', 'event');
    add(line, 'span', flag.className.replace('crowded', ''), flag.textContent ?? '');
    line.append(' ', one(item, 'b').textContent ?? '');
  }
  for (const {text} of notes.slice(0, MOST_EVENTS))
    add(tip, 'div', 'event key note', text.length > 120 ? `${text.slice(0, 120)}...` : text);
  const rest = Math.max(periods.length - MOST_EVENTS, 0) + Math.max(notes.length - MOST_EVENTS, 0);
  if (rest > 0) add(tip, 'div', 'event', `and ${rest} more`);
}

/**
 * A pixel can cover several points. It gives their worst, as it shows, or a spike could not be hit.
 * @type {(host: Host, device: Device, from: number, to: number) => void}
 */
function addValues(host, device, from, to) {
  for (const chart of device.charts) {
    const worst = chart.svg.hasAttribute('data-lowest') ? Math.min : Math.max;
    for (const [i, series] of chart.series.entries()) {
      // A layer's path is its top, and the next one's is its base.
      const below = series.style.includes('layer') && i + 1 < chart.series.length ? figuresOf(host, chart.series[i + 1]) : null;
      const figures = figuresOf(host, series).slice(from, to)
        .map((figure, at) => figure - (below?.[from + at] || 0))
        .filter(figure => !Number.isNaN(figure));
      add(tip, 'span', `key ${series.style}`, series.name ? `${chart.title}, ${series.name}` : chart.title);
      if (figures.length > 0) add(tip, 'b', '', SAY[chart.unit](worst(...figures)));
      else add(tip, 'b', 'unknown', 'unknown');
    }
  }
}

/** Beside the pointer, on the side that has room.
 * @type {(event: PointerEvent) => void} */
function placeTip(event) {
  const {clientWidth, clientHeight} = document.documentElement;
  const {offsetWidth, offsetHeight} = tip;
  const fitsRight = event.clientX + 24 + offsetWidth < clientWidth;
  tip.style.left = `${Math.max(fitsRight ? event.clientX + 16 : event.clientX - 16 - offsetWidth, 4)}px`;
  tip.style.top = `${clamp(event.clientY + 16, 4, clientHeight - offsetHeight - 4)}px`;
}

/** @type {(host: Host, device: Device, clientX: number) => number} */
function pointAt(host, device, clientX) {
  const box = device.backdrop.getBoundingClientRect();
  return host.from + clamp((clientX - box.left) / box.width, 0, 1) * (host.to - host.from);
}

/** @type {(host: Host, device: Device, event: PointerEvent) => void} */
function showValues(host, device, event) {
  const [left, middle, right] = [-1, 0, 1].map(px => pointAt(host, device, event.clientX + px));
  const isDense = right - left >= 2;
  const from = Math.min(Math.floor(isDense ? left : middle), host.to - 1);
  const to = isDense ? Math.ceil(right) : from + 1;
  tip.replaceChildren();
  add(tip, 'div', '', `${device.name}, ${saySpan(host, from, to)}`);
  addValues(host, device, from, to);
  const [eventsFrom, eventsTo] = [-3, 3].map(px => pointAt(host, device, event.clientX + px));
  addEvents(host, device, Math.min(from, eventsFrom), Math.max(to, eventsTo));
  for (const {cursor} of host.devices) {
    cursor.hidden = false;
    cursor.style.left = `${100 * shareOf(host, middle)}%`;
  }
  tip.hidden = false;
  placeTip(event);
}

// The pointer and the keys.

/** With no places, it takes the selection away.
 * @type {(host: Host, places: number[]) => void} */
function drawSelection(host, places) {
  for (const {selection} of host.devices) {
    selection.hidden = places.length === 0;
    if (selection.hidden) continue;
    selection.style.left = `${100 * shareOf(host, Math.min(...places))}%`;
    selection.style.right = `${100 - 100 * shareOf(host, Math.max(...places))}%`;
  }
}

/** @type {(host: Host, device: Device) => void} */
function watchPointer(host, device) {
  const {stack} = device;
  let startX = NaN; // of the drag in hand
  /** @type {(event: PointerEvent) => number[]} */
  const draggedOver = event =>
    Math.abs(event.clientX - startX) >= LEAST_DRAG_PX ? [startX, event.clientX].map(x => pointAt(host, device, x)) : [];
  const endDrag = () => {
    startX = NaN;
    drawSelection(host, []);
  };
  stack.addEventListener('pointerdown', event => {
    if (event.button !== 0 || event.target instanceof HTMLAnchorElement) return;
    startX = event.clientX;
    stack.setPointerCapture(event.pointerId);
    showValues(host, device, event);
  });
  stack.addEventListener('pointermove', event => {
    if (event.clientX >= device.backdrop.getBoundingClientRect().left) showValues(host, device, event);
    else hideValues(host);
    drawSelection(host, draggedOver(event));
  });
  stack.addEventListener('pointerup', event => {
    const places = draggedOver(event);
    endDrag();
    if (places[0] !== places[1]) zoom(host, Math.min(...places), Math.max(...places));
  });
  // A finger leaves as it is lifted, and its values should stay to be read.
  stack.addEventListener('pointerleave', event => event.pointerType === 'touch' || hideValues(host));
  stack.addEventListener('pointercancel', endDrag);
  stack.addEventListener('dblclick', () => resetZoom(host));
  document.addEventListener('keydown', event => event.key === 'Escape' && endDrag());
}

/** A finding's link zooms to it, with its own length to either side.
 * @type {(host: Host, item: HTMLElement) => void} */
function zoomToPeriod(host, item) {
  const [from, to] = [item.dataset.from, item.dataset.to].map(ms => pointOf(host, ms));
  const margin = Math.max(to - from, 4 * FEWEST_POINTS);
  zoom(host, from - margin, to + margin);
}

for (const article of all(document, 'article')) {
  const root = one(article, '.charts');
  if (!root) continue;
  const host = readHost(article, root);
  root.classList.add('scripted');
  drawBar(host);
  placeFlags(host);
  for (const device of host.devices) watchPointer(host, device);
  for (const item of all(article, '[data-from]'))
    one(item, '.show').addEventListener('click', () => zoomToPeriod(host, item));
  host.reset.addEventListener('click', () => resetZoom(host));
  document.addEventListener('keydown', event => event.key === 'Escape' && resetZoom(host));
  document.addEventListener('scroll', () => hideValues(host), {passive: true});
  window.addEventListener('resize', () => placeFlags(host));
}
