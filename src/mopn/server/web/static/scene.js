// The scene editor: draws zones, lines, regions to ignore and floor points, and sets alerts.

import {$, cameraApi, every, handle, html, json, placeOf, showPicture, svg, tell} from "./common.js";

const COLOURS = {zone: "#56b4e9", line: "#f0e442", ignore: "#bbbbbb", floor: "#00c88c"};
const HINTS = {
  zone: "Tap the zone's corners in order, then Finish. Draw it around heads; or, once the floor is marked, around feet.",
  line: "Tap the line's two ends, then the side that “in” leads to.",
  ignore: "Tap the corners of a poster, mirror or screen, then Finish.",
  floor: "Tap four or more points on the floor, far apart, then Finish and say where each lies in metres.",
};
const MIN_POINTS = {zone: 3, ignore: 3, line: 3, floor: 4};
const canvas = $("drawing");
let {scene, version} = await json(`${cameraApi()}/scene`);
let tool = null;  // the kind of shape that is being drawn
let taps = [];  // its points so far
let unsaved = false;

const list = kind => scene[kind] ??= [];
const middle = points => [0, 1].map(axis => points.reduce((sum, point) => sum + point[axis], 0) / points.length);

function draw() {
  canvas.setAttribute("viewBox", `0 0 ${scene.size.join(" ")}`);
  const em = 14 * scene.size[0] / canvas.clientWidth;
  const label = (text, [x, y]) => svg("text", {x, y: y - 0.8 * em, "font-size": em}, text);
  const outline = (points, kind, more = {}) =>
    svg("polygon", {points: points.join(" "), stroke: COLOURS[kind], fill: `${COLOURS[kind]}33`, ...more});
  const handles = (points, kind) => tool ? [] : points.map(point => handle(canvas, point, COLOURS[kind], moved));
  canvas.replaceChildren(
    ...["ignore", "zone"].flatMap(kind => list(kind).flatMap(({name, polygon}) =>
      [outline(polygon, kind), label(name ?? "ignored", middle(polygon)), ...handles(polygon, kind)])),
    ...list("line").flatMap(({name, points, inside}) => [
      outline(points, "line"), outline([middle(points), inside], "line", {"stroke-dasharray": "2 10"}),
      label(name, points[0]), label("in", inside), ...handles([...points, inside], "line")]),
    ...(scene.floor?.image ?? []).flatMap((point, index) => [label(index + 1, point), ...handles([point], "floor")]),
    ...(tool ? [outline(taps, tool), ...taps.map(([cx, cy]) => svg("circle", {cx, cy, r: em / 3, fill: COLOURS[tool]}))] : []),
  );
}

// After an edit that leaves the panels as they are, so that a field keeps its focus.
function moved() {
  unsaved = true;
  draw();
}

function number(label, holder, key, placeholder = "") {
  const oninput = ({target}) => {
    holder[key] = target.value === "" ? undefined : target.valueAsNumber;
    unsaved = true;
  };
  return html("input", {type: "number", step: "any", "aria-label": label, value: holder[key] ?? "", placeholder, oninput});
}

function choice(label, holder, key, options) {
  const onchange = ({target}) => {
    holder[key] = target.value || undefined;
    moved();
  };
  return html("select", {"aria-label": label, onchange}, ...options.map(([value, text]) =>
    html("option", {value, selected: value === holder[key]}, text)));
}

function nameField(kind, entry) {
  const onchange = ({target}) => {
    for (const alert of list("alert")) if (kind === "zone" && alert.zone === entry.name) alert.zone = target.value;
    entry.name = target.value;
    moved();
    listAlerts();
  };
  return html("input", {"aria-label": `Name of the ${kind}`, value: entry.name, dir: "auto", onchange});
}

const row = (...parts) => html("div", {class: "row"}, ...parts);

function panel(title, remove, ...rows) {
  const onclick = () => {
    remove();
    changed();
  };
  const heading = html("div", {class: "heading"}, html("b", {}, title), html("button", {onclick}, "Remove"));
  return html("div", {class: "entry"}, heading, ...rows);
}

const without = (kind, entry) => () => scene[kind] = list(kind).filter(other => other !== entry);
const alertPanels = html("div");

function listAlerts() {
  const zones = [["", "Whole picture"], ...list("zone").map(zone => [zone.name, zone.name])];
  alertPanels.replaceChildren(...list("alert").map(alert => panel("Alert", without("alert", alert),
    row(choice("Zone", alert, "zone", zones)),
    row("above", number("Threshold", alert, "above"), choice("Unit", alert, "unit", [["people", "people"], ["per_m2", "per m²"]])),
    row("for", number("Seconds", alert, "seconds", "0"), "seconds"))));
}

function render() {
  const removeZone = zone => () => {
    without("zone", zone)();
    scene.alert = list("alert").filter(alert => alert.zone !== zone.name);
  };
  listAlerts();
  $("entries").replaceChildren(
    ...list("zone").map(zone => panel("Zone", removeZone(zone), row(nameField("zone", zone)))),
    ...list("line").map(line => panel("Line", without("line", line), row(nameField("line", line)))),
    ...list("ignore").map(region => panel("Ignored region", without("ignore", region))),
    ...(scene.floor ? [panel("Floor, in metres", () => delete scene.floor,
      ...scene.floor.metres.map((point, index) =>
        row(`Point ${index + 1}`, ...["x", "y"].map((axis, key) => number(`Point ${index + 1} ${axis}`, point, key, axis)))),
      row("Camera height", number("Camera height", scene.floor, "camera_height", "found")))] : []),
    alertPanels,
  );
  for (const button of $("tools").querySelectorAll("[data-tool]")) button.hidden = Boolean(tool);
  $("finish").hidden = $("cancel").hidden = !tool;
  $("finish").disabled = taps.length < MIN_POINTS[tool];
  $("hint").textContent = HINTS[tool] ?? "Drag a point to move it. Nothing changes until you save.";
  draw();
}

// After an entry is added or removed.
function changed() {
  unsaved = true;
  render();
}

function pick(kind) {
  [tool, taps] = [kind, []];
  render();
}

function finish() {
  let count = 1;
  while (list(tool === "line" ? "line" : "zone").some(entry => entry.name === `${tool} ${count}`)) count++;
  const name = `${tool} ${count}`;
  if (tool === "floor") scene.floor = {...scene.floor, image: taps, metres: taps.map(() => [undefined, undefined])};
  else if (tool === "line") list("line").push({name, points: taps.slice(0, 2), inside: taps[2]});
  else list(tool).push(tool === "zone" ? {name, polygon: taps} : {polygon: taps});
  unsaved = true;
  pick(null);
}

// If the camera's picture has changed shape, the scene is stretched to it, to be checked and saved.
function fit(old, size) {
  const scale = size.map((side, axis) => side / old.size[axis]);
  if (Math.abs(scale[0] / scale[1] - 1) < 0.015) return;
  const points = [...list("zone"), ...list("ignore")].flatMap(entry => entry.polygon)
    .concat(list("line").flatMap(line => [...line.points, line.inside]), old.floor?.image ?? []);
  for (const point of points) point.splice(0, 2, ...point.map((value, axis) => Math.round(value * scale[axis])));
  old.size = size;
  tell("The camera's picture has changed shape. Check the scene, and save it.", true);
}

function start() {
  canvas.onclick = event => {
    if (!tool) return;
    const snap = (value, axis) => [0, scene.size[axis]].find(edge => Math.abs(edge - value) < scene.size[0] / 80) ?? value;
    taps.push(placeOf(event, canvas).map(snap));
    if (tool === "line" && taps.length === 3) finish();
    else render();
  };
  for (const button of $("tools").querySelectorAll("[data-tool]")) button.onclick = () => pick(button.dataset.tool);
  $("finish").onclick = finish;
  $("cancel").onclick = () => pick(null);
  $("add-alert").onclick = () => {
    list("alert").push({zone: list("zone")[0]?.name, unit: "people", seconds: 10});
    changed();
  };
  $("save").onclick = async () => {
    if (tool && taps.length >= MIN_POINTS[tool]) finish();
    ({scene, version} = await json(`${cameraApi()}/scene`, "PUT", {scene, version}));
    unsaved = false;
    render();
    tell("Saved.");
  };
  new ResizeObserver(draw).observe(canvas);
  render();
}

onbeforeunload = event => void (unsaved && event.preventDefault());
$("hint").textContent = "Waiting for the camera's picture.";
every(1000, async () => {
  const {size} = await json(cameraApi());
  if (size) await showPicture($("picture"), `${cameraApi()}/picture.jpg?overlay=false&width=1280`);
  if (size && !canvas.onclick) {
    scene ??= {size};
    fit(scene, size);
    start();
  }
});
