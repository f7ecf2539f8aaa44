// What every page shares. Elements are built from nodes, so that names stay text.

export const $ = id => document.getElementById(id);
export const cameraApi = (name = document.body.dataset.camera) => `/api/cameras/${encodeURIComponent(name)}`;
// The site's time zone if it has one, and else the reader's.
export const timeZone = document.body.dataset.timezone || Intl.DateTimeFormat().resolvedOptions().timeZone;
const pause = milliseconds => new Promise(resolve => setTimeout(resolve, milliseconds));

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value !== false) element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}
export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
export const tableRow = (...cells) => html("tr", {}, ...cells.map(cell => html("td", {dir: "auto"}, cell)));

export async function request(path, method = "GET", body, signal = AbortSignal.timeout(15000)) {
  const headers = body ? {"Content-Type": "application/json"} : {};
  // The origin leaves out a password that was typed into the address, which fetch refuses.
  const answer = await fetch(location.origin + path, {method, headers, body: body && JSON.stringify(body), signal});
  if (!answer.ok) throw new Error((await answer.json()).detail);
  return answer;
}
export const json = async (...parts) => (await request(...parts)).json();

let fading;
export function tell(text, isError = false) {
  Object.assign($("message"), {textContent: text, className: isError ? "error" : "", hidden: false});
  clearTimeout(fading);
  fading = setTimeout(() => $("message").hidden = true, isError ? 12000 : 3000);
}
addEventListener("unhandledrejection", event => {
  event.preventDefault();
  tell(event.reason.message, true);
});

// Repeats `action` while the page is in view. `lost` runs when the server does not answer, so that
// no old number stays on the page.
export async function every(milliseconds, action, lost = () => {}) {
  for (;; await pause(milliseconds)) {
    if (document.hidden) continue;
    try {
      await action();
      $("unreachable").hidden = true;
    } catch {
      $("unreachable").hidden = false;
      lost();
    }
  }
}

export async function showPicture(image, path) {
  const earlier = image.src;
  try {
    image.src = URL.createObjectURL(await (await request(path)).blob());
  } catch {
    image.removeAttribute("src");
  }
  URL.revokeObjectURL(earlier);
}

export function showStatus(pill, figure, camera) {
  Object.assign(pill, {className: `pill ${camera.status}`, textContent: camera.status});
  figure.textContent = camera.count == null ? "–" : Math.round(camera.count).toLocaleString();
}

const inWords = problem =>
  ["covered", "frozen", "blurred"].includes(problem) ? `The camera cannot see: its picture is ${problem}.` : problem;
export const warnings = camera => [...camera.alerts.map(alert => `Alert: ${alert}`), inWords(camera.problem)]
  .filter(Boolean).map(text => html("p", {class: "banner"}, text));

// Where a pointer is, in an SVG's own coordinates.
export function placeOf(event, canvas) {
  const {left, top, width, height} = canvas.getBoundingClientRect(), box = canvas.viewBox.baseVal;
  const along = (share, extent) => Math.round(Math.min(Math.max(share, 0), 1) * extent);
  return [along((event.clientX - left) / width, box.width), along((event.clientY - top) / height, box.height)];
}

// A circle that moves `point` when it is dragged, and calls `tapped` when it is not.
export function handle(canvas, point, colour, changed, tapped = () => {}) {
  const radius = Math.min(7, canvas.clientWidth / 70) * canvas.viewBox.baseVal.width / canvas.clientWidth;
  const onpointerdown = down => {
    let moved = false;
    onpointermove = event => {
      moved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 3;
      if (!moved) return;
      point.splice(0, 2, ...placeOf(event, canvas));
      changed();
    };
    onpointerup = onpointercancel = () => {
      onpointermove = onpointerup = onpointercancel = null;
      // After the click, which would otherwise land on the canvas under a removed mark.
      if (!moved) setTimeout(tapped);
    };
  };
  const onclick = event => event.stopPropagation();
  return svg("circle", {cx: point[0], cy: point[1], r: radius, fill: `${colour}88`, stroke: colour, onpointerdown, onclick});
}
