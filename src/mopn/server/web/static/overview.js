// The Cameras page: a card for each camera.

import {$, cameraApi, every, html, json, showPicture, showStatus, warnings} from "./common.js";

const cards = new Map();

function cardOf(name) {
  if (!cards.has(name)) {
    const card = {image: html("img", {alt: ""}), pill: html("span"), figure: html("b"), notes: html("div")};
    $("cameras").append(html("a", {class: "card", href: `/cameras/${encodeURIComponent(name)}/live`},
      html("div", {class: "view"}, card.image),
      html("div", {class: "heading"}, html("h2", {dir: "auto"}, name), card.pill),
      html("p", {class: "figure"}, card.figure, " people"),
      card.notes));
    cards.set(name, card);
  }
  return cards.get(name);
}

every(1000, async () => {
  for (const camera of await json("/api/cameras")) {
    const {image, pill, figure, notes} = cardOf(camera.name);
    showStatus(pill, figure, camera);
    notes.replaceChildren(...warnings(camera));
    if (camera.status === "live") await showPicture(image, `${cameraApi(camera.name)}/picture.jpg?width=480`);
    else image.removeAttribute("src");
  }
}, () => cards.forEach(card => showStatus(card.pill, card.figure, {status: "unknown"})));
