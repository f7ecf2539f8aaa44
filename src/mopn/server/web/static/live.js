// The Live page: one camera's picture, readings, history and downloads.

import {$, cameraApi, every, html, json, request, showPicture, showStatus, tableRow, timeZone, warnings} from "./common.js";

// Swedish dates are ISO 8601, but for the T.
const dates = new Intl.DateTimeFormat("sv-SE", {dateStyle: "short", timeStyle: "medium", timeZone});
const localTime = seconds => dates.format(1000 * seconds).replace(" ", "T");

function show(camera) {
  showStatus($("status"), $("count"), camera);
  $("detail").textContent = camera.status === "live" ? `${camera.fps} frames a second, ${camera.model} model` : "";
  $("warnings").replaceChildren(...warnings(camera));
  $("readings").replaceChildren(
    ...Object.entries(camera.zones).map(([name, zone]) => tableRow(
      name, zone.count.toFixed(1) + (zone.per_m2 == null ? "" : ` (${zone.per_m2.toFixed(2)} per m²)`))),
    ...Object.entries(camera.lines).map(([name, line]) => tableRow(
      name, line.entered == null ? "frames too far apart" : `${line.entered} in, ${line.left} out`)),
  );
  if (camera.status !== "live") $("picture").removeAttribute("src");
}

every(200, async () => {
  const camera = await json(cameraApi());
  show(camera);
  if (camera.status === "live") await showPicture($("picture"), `${cameraApi()}/picture.jpg`);
}, () => show({status: "unknown", alerts: [], zones: {}, lines: {}}));

async function drawHistory() {
  const {times, columns, zones} = await json(`${cameraApi()}/history?start=${Date.now() / 1000 - $("span").value}`);
  const x = times.map(localTime), style = getComputedStyle(document.body);
  const axis = {gridcolor: style.getPropertyValue("--edge"), fixedrange: true};
  Plotly.react("chart", columns.slice(0, 1 + zones.length).map(([name, y], number) => (
    {x, y, mode: "lines+markers", marker: {size: 2}, name: number ? plotlyName(name) : "Whole picture"})), {
    margin: {l: 36, r: 8, t: 8, b: 40}, hovermode: "x", showlegend: true, legend: {orientation: "h", y: 1, yanchor: "bottom"},
    paper_bgcolor: "#0000", plot_bgcolor: "#0000", font: {color: style.color},
    xaxis: {...axis, type: "date", range: [x[0], x.at(-1)]}, yaxis: {...axis, rangemode: "tozero"},
  }, {responsive: true, displayModeBar: false});
}
addEventListener("load", () => every(5000, drawHistory));
$("span").onchange = drawHistory;

$("timezone").textContent = timeZone;
$("from").value = localTime(Date.now() / 1000 - 86400).slice(0, 16);
$("to").value = localTime(Date.now() / 1000 + 3600).slice(0, 13) + ":00";
for (const button of document.querySelectorAll("[data-file]")) {
  button.onclick = async () => {
    const [start, end] = ["from", "to"].map(id => $(id).value);  // on that zone's clocks
    if (!(start && start < end)) throw new Error("Choose a period that ends after it starts.");
    const period = new URLSearchParams({start, end, timezone: timeZone});
    const answer = await request(`${cameraApi()}/${button.dataset.file}?${period}`, "GET", undefined, null);  // it may take minutes
    const download = answer.headers.get("Content-Disposition").split('"')[1];
    html("a", {href: URL.createObjectURL(await answer.blob()), download}).click();
  };
}
