// The Alerts page: every camera's alerts of the last 30 days.

import {$, every, html, json, tableRow} from "./common.js";

const date = seconds => new Date(1000 * seconds).toLocaleString();

every(2000, async () => {
  const alerts = await json(`/api/alerts?start=${Date.now() / 1000 - 30 * 86400}`);
  $("none").hidden = alerts.length > 0;
  $("alerts").replaceChildren(...alerts.map(alert => tableRow(
    alert.camera,
    `${alert.zone ?? "The whole picture"} above ${alert.above} ${alert.unit === "people" ? "people" : "per m²"}`,
    date(alert.started),
    alert.ended ? date(alert.ended) + (alert.cut_short ? " (cut short)" : "") : html("span", {class: "pill offline"}, "on now"),
    alert.peak.toFixed(1),
  )));
});
