// The current moment, and the controls that move it. It is kept in the address, as `#message=12`.

// Each chapter that has a delivered message, by ascending number, with its first and last moment.
const stops = [...Map.groupBy(delivered, (message) => message.chapter)]
  .map(([chapter, messages]) => ({ chapter, first: messages[0].received, last: messages.at(-1).received }))
  .sort((a, b) => a.chapter - b.chapter);

let moment = 0;
let playing;

const chapterNumber = () => 1 + stops.findIndex(({ chapter }) => chapter === delivered[moment - 1]?.chapter);

// A chapter is shown as it ends, with its whole path and what it printed.
const goToChapter = (number) => goTo(number < 1 ? 0 : (stops[number - 1]?.last ?? delivered.length));

function nextChapter() {
  const number = chapterNumber();
  goToChapter(moment < stops[number - 1]?.last ? number : number + 1);
}

function goTo(wanted) {
  moment = Math.min(Math.max(wanted, 0), delivered.length);
  const message = delivered[moment - 1];
  const view = { moment, message, chapter: (message ?? trace.messages[0])?.chapter };
  drawCaption(view);
  drawSystem(view);
  drawSpacetime(view, goTo);
  drawFile(view, (chapter) => goTo(stops.find((stop) => stop.chapter === chapter)?.first ?? moment));
  drawCounts(view);
  byId("message-slider").value = moment;
  byId("message-count").textContent = `message ${moment} of ${delivered.length}`;
  byId("chapter-slider").value = chapterNumber();
  byId("chapter-count").textContent = `${noun} ${chapterNumber()} of ${stops.length}`;
  if (moment === delivered.length) setPlaying(false);
  rememberMoment();
}

// Browsers limit how often the address may change.
let remembering;
function rememberMoment() {
  clearTimeout(remembering);
  remembering = setTimeout(() => history.replaceState(null, "", `#message=${moment}`), 400);
}

function setPlaying(isOn) {
  clearInterval(playing);
  playing = isOn ? setInterval(() => goTo(moment + 1), Number(byId("speed").value)) : undefined;
  byId("play").textContent = isOn ? "Pause" : "Play";
}

function togglePlay() {
  if (!playing && moment === delivered.length) goTo(0);
  setPlaying(!playing);
}

const controls = [
  { button: "previous-chapter", keys: ["ArrowUp"], act: () => goToChapter(chapterNumber() - 1) },
  { button: "previous-message", keys: ["ArrowLeft", "PageUp"], act: () => goTo(moment - 1) },
  { button: "play", keys: [" "], act: togglePlay },
  { button: "next-message", keys: ["ArrowRight", "PageDown"], act: () => goTo(moment + 1) },
  { button: "next-chapter", keys: ["ArrowDown"], act: nextChapter },
  { keys: ["Home"], act: () => goTo(0) },
  { keys: ["End"], act: () => goTo(delivered.length) },
];
for (const { button, act } of controls) byId(button)?.addEventListener("click", act);
document.addEventListener("keydown", (press) => {
  const control = controls.find(({ keys }) => keys.includes(press.key));
  if (!control || press.altKey || press.ctrlKey || press.metaKey || press.target === byId("speed")) return;
  press.preventDefault();
  control.act();
});
byId("speed").addEventListener("change", () => setPlaying(Boolean(playing)));
byId("message-slider").addEventListener("input", ({ target }) => goTo(Number(target.value)));
byId("chapter-slider").addEventListener("input", ({ target }) => goToChapter(Number(target.value)));
byId("message-slider").max = delivered.length;
byId("chapter-slider").max = stops.length;

byId("file-title").textContent = `Output, ${noun} by ${noun}`;
byId("this-chapter").textContent = `this ${noun}`;
Object.assign(byId("previous-chapter"), { title: `Previous ${noun} (↑)`, ariaLabel: `Previous ${noun}` });
Object.assign(byId("next-chapter"), { title: `Next ${noun} (↓)`, ariaLabel: `Next ${noun}` });
document.title = byId("title").textContent = trace.title;
const cut = trace.is_cut && `This trace is cut after ${trace.messages.length} messages. --trace-lines A..B shows another part.`;
byId("notice").textContent = [trace.problem, cut].filter(Boolean).join("\n");
byId("notice").hidden = !byId("notice").textContent;

const followAddress = () => goTo(Number(/message=(\d+)/.exec(location.hash)?.[1] ?? 0));
window.addEventListener("hashchange", followAddress);
layOut();
followAddress();
