// Sentences and labels reach the page only through textContent and fillText, so they stay text.

import { CloudView } from "./cloud.js";

const POLL_MS = 400;
// As in the pictures: a question marks the candidates with this share of the best one's score.
const RIVAL_SHARE = 0.3;
const element = (id) => document.getElementById(id);
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const view = new CloudView(element("view"));
let [shownText, shownAnswer, shownFrame, cloudVersion, refusal] = ["", "", null, 0, ""];

function row({ id, label, score }, target) {
  const [item, name, bar, figure] = ["li", "span", "progress", "span"].map((tag) => document.createElement(tag));
  name.textContent = `${label} ${id}`;
  bar.value = score;
  figure.textContent = `${Math.round(100 * score)}%`;
  item.classList.toggle("target", id === target?.id);
  item.append(name, bar, figure);
  return item;
}

function showAnswer(answer) {
  if (JSON.stringify(answer) === shownAnswer) return;
  shownAnswer = JSON.stringify(answer);
  element("answer").hidden = !answer;
  if (!answer) return;
  element("said").textContent = `“${answer.sentence}” · ${(1000 * answer.elapsed_s).toFixed(1)} ms`;
  element("status").textContent = element("status").className = answer.status;
  element("reply").textContent = answer.reply;
  element("candidates").replaceChildren(...answer.candidates.map((entry) => row(entry, answer.target)));
  element("attended").replaceChildren(...answer.attended.map((entry) => row(entry)));
}

function showBoxes({ objects, edges, answer }) {
  const marks = new Map(answer?.attended.map(({ id }) => [id, "attended"]));
  if (answer?.status === "conflict") for (const { id } of answer.candidates.slice(0, 2)) marks.set(id, "candidate");
  if (answer?.status === "ambiguous") {
    const best = Math.max(...answer.candidates.map(({ score }) => score));
    for (const { id, score } of answer.candidates) if (score >= RIVAL_SHARE * best) marks.set(id, "candidate");
  }
  if (answer?.target) marks.set(answer.target.id, "target");
  const colours = Object.fromEntries(["attended", "candidate", "target", "muted"].map((name) => [name, colour(name)]));
  view.edges = edges;
  view.boxes = objects
    .filter(({ id, faint }) => !faint || marks.has(id))
    .map(({ id, label, corners }) => ({ corners, label: `${label} ${id}`, colour: colours[marks.get(id) ?? "muted"], marked: marks.has(id) }))
    .sort((a, b) => a.marked - b.marked);
}

async function refresh() {
  try {
    const text = await (await fetch("state")).text();
    const state = JSON.parse(text);
    element("problem").textContent = refusal || state.problem;
    if (text === shownText) return;
    shownText = text;
    if (state.cloud_version !== cloudVersion) {
      cloudVersion = state.cloud_version;
      view.points = await (await fetch("cloud")).arrayBuffer();
    }
    showAnswer(state.answer);
    showBoxes(state);
    if (state.objects.length && state.frame_id !== shownFrame) {
      shownFrame = state.frame_id;
      const radius = view.boxes.flatMap((box) => box.corners).reduce((most, at) => Math.max(most, Math.hypot(...at)), 0.2);
      view.home = state.observer?.map((value) => 1.2 * value) ?? [-0.4 * radius, -1.2 * radius, 1.7 * radius];
      view.reset();
    }
    element("summary").textContent = state.frame_id && `${state.objects.length} objects in the frame “${state.frame_id}”`;
    view.redraw();
  } catch {
    element("problem").textContent = "vil3drel view has stopped.";
  }
}

element("ask").onsubmit = async (event) => {
  event.preventDefault();
  const response = await fetch("ask", { method: "POST", body: element("sentence").value }).catch(() => null);
  refusal = response?.ok === false ? await response.text() : "";
  element("sentence").select();
  await refresh();
};

for (;;) {
  await refresh();
  await new Promise((resume) => setTimeout(resume, POLL_MS));
}
