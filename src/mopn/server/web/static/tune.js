// The Tune page: corrects the heads on suggested frames, adapts a model, and switches models.

import {$, cameraApi, every, handle, html, json, placeOf, request, tableRow, tell} from "./common.js";

const ADVISED_FRAMES = 10;
const canvas = $("marks");
const address = ({frame}) => `${cameraApi()}/frames/${encodeURIComponent(frame)}`;
let frames = [];
let current = null;
let shownModels = "";

function draw() {
  if (!current || !$("picture").naturalWidth) return canvas.replaceChildren();
  canvas.setAttribute("viewBox", `0 0 ${$("picture").naturalWidth} ${$("picture").naturalHeight}`);
  const remove = head => () => {
    current.heads = current.heads.filter(other => other !== head);
    edited();
  };
  canvas.replaceChildren(...current.heads.map(head => handle(canvas, head, "#ffd400", edited, remove(head))));
  $("marked").textContent = `${current.heads.length} heads`;
}

function edited() {
  current.edited = true;
  draw();
}

function addHead(event) {
  current.heads.push(placeOf(event, canvas));
  edited();
}

function select(frame) {
  current = frame;
  if (frame) $("picture").src = address(frame);
  else $("picture").removeAttribute("src");
  $("frames").replaceChildren(...frames.map(each => html(
    "button", {"aria-current": String(each === frame), onclick: () => select(each)},
    html("img", {src: address(each), alt: ""}), each.edited ? "not saved" : each.saved ? "✓ saved" : "suggested")));
  const saved = frames.filter(each => each.saved).length;
  $("saved").textContent = `${saved} frame${saved === 1 ? "" : "s"} saved. About ${ADVISED_FRAMES} work well, and it takes 5 to tell whether the new model is better.`;
  $("save").disabled = !frame;
  $("delete").disabled = !frame?.saved;
  draw();
}

async function fetchFrames() {
  if (frames.filter(each => !each.saved).length >= ADVISED_FRAMES) return;
  const fresh = (await json(`${cameraApi()}/frames`)).filter(each => !frames.some(known => known.frame === each.frame));
  frames.push(...fresh);
  if (fresh.length || !current) select(current ?? frames.find(each => !each.saved) ?? frames[0]);
}

function outcome({state, message, before, after}) {
  const errors = before == null ? "" : `Error on frames that it did not learn from: ${before.toFixed(1)} before, ${after.toFixed(1)} after. `;
  if (state === "failed") return `${errors}No new model: ${message}.`;
  if (state === "done") return errors || "Done. With so few frames, it cannot tell whether the new model is better.";
  return state === "running" ? "Adapting. Counting goes on meanwhile." : "";
}

function showModels({in_use, models, adapting}) {
  $("adapt").disabled = adapting.state === "running" || !frames.some(each => each.saved);
  Object.assign($("progress"), {hidden: adapting.state !== "running", value: adapting.progress});
  $("outcome").textContent = outcome(adapting);
  const listed = [in_use, ...models].join();
  if (listed === shownModels) return;  // rebuilding the rows would swallow a click
  shownModels = listed;
  const use = name => async () => showModels(await json(`${cameraApi()}/model`, "PUT", {in_use: name}));
  $("models").replaceChildren(...models.map(name => tableRow(name, name === in_use
    ? html("span", {class: "pill live"}, "in use") : html("button", {onclick: use(name)}, `Use ${name}`))));
}

$("picture").onload = draw;
new ResizeObserver(draw).observe(canvas);
// A press that began on a mark was a drag or a removal.
canvas.onpointerdown = down => {
  canvas.onclick = down.target === canvas && current ? addHead : null;
};
$("zoom").oninput = ({target}) => $("sheet").style.width = `${target.value}%`;
$("save").onclick = async () => {
  const frame = current;
  await request(address(frame), "PUT", {heads: frame.heads});
  Object.assign(frame, {saved: true, edited: false});
  select(frames.find(each => !each.saved) ?? frame);
  tell("Saved.");
};
$("delete").onclick = async () => {
  if (!confirm("Delete this frame and its labels?")) return;
  await request(address(current), "DELETE");
  frames = frames.filter(each => each !== current);
  select(frames[0]);
};
$("adapt").onclick = async () => showModels(await json(`${cameraApi()}/adapt`, "POST"));
onbeforeunload = event => void (frames.some(each => each.edited) && event.preventDefault());
every(3000, fetchFrames);
every(1000, async () => showModels(await json(`${cameraApi()}/model`)));
