// The Alerts page: every camera's alerts of the last 30 days.

import {$, every, html, json, tableRow, timeZone} from "./common.js";

const PAGE = 1000;  // alerts
const dates = new Intl.DateTimeFormat(undefined, {dateStyle: "short", timeStyle: "medium", timeZone});
const date = seconds => dates.format(1000 * seconds);

let shown = PAGE;
$("older").firstChild.onclick = () => shown += PAGE;

every(2000, async () => {
  const alerts = await json(`/api/alerts?start=${Date.now() / 1000 - 30 * 86400}&limit=${shown + 1}`);
  $("older").hidden = alerts.length <= shown;
  $("none").hidden = alerts.length > 0;
  $("alerts").replaceChildren(...alerts.slice(0, shown).map(alert => tableRow(
    alert.camera,
    `${alert.zone ?? "The whole picture"} above ${alert.above} ${alert.unit === "people" ? "people" : "per m²"}`,
    date(alert.started),
    alert.ended ? date(alert.ended) + (alert.cut_short ? " (cut short)" : "") : html("span", {class: "pill offline"}, "on now"),
    alert.peak.toFixed(1),
  )));
});
