// The panels of text: the caption, the chapters with their output, and the counts.

// Only this many lines on each side of the current one are in the page.
const LINES_AROUND = 150;
const printedBy = Map.groupBy(trace.printed, (line) => line.chapter);

function drawCaption({ message }) {
  if (!message) {
    const advice = `← → step by message, ↑ ↓ by ${noun}, space plays`;
    byId("caption").replaceChildren(html("strong", {}, delivered.length ? "Before the first message" : "No messages"), html("span", {}, advice));
    return;
  }
  const route = `${trace.nodes[message.from].name} → ${trace.nodes[message.to].name}: `;
  const kind = html("b", { style: `color: ${colourOf(message.kind)}` }, message.kind);
  byId("caption").replaceChildren(html("strong", {}, route, kind), html("span", {}, message.detail));
}

function drawFile({ moment, chapter }, goToChapter) {
  const here = Math.max(0, trace.chapters.findIndex(({ number }) => number === chapter));
  const lines = trace.chapters.slice(Math.max(0, here - LINES_AROUND), here + LINES_AROUND).map(({ number, title }) => {
    const hasMessages = messagesOf.has(number);
    const printed = (printedBy.get(number) ?? []).filter((line) => line.at <= moment);
    const line = html("li", { class: `${hasMessages ? "chapter" : ""} ${number === chapter ? "current" : ""}` },
      html("span", { class: "number" }, number),
      html("span", {}, title),
      ...printed.map(({ text }) => html("span", { class: "printed" }, text)));
    if (hasMessages) line.addEventListener("click", () => goToChapter(number));
    return line;
  });
  byId("file").replaceChildren(...lines);
  const current = byId("file").querySelector(".current");
  if (current) reveal(byId("file"), current.offsetTop, current.offsetTop + current.offsetHeight);
}

function drawCounts({ moment, message, chapter }) {
  const byKind = (messages) => Map.groupBy(messages, ({ kind }) => kind);
  const soFar = delivered.slice(0, moment);
  const columns = [soFar.filter((other) => other.chapter === chapter), soFar, trace.messages];
  const groups = columns.map(byKind);
  const row = (name, counts, className) =>
    html("tr", { class: className }, html("td", {}, ...name), ...counts.map((count) => html("td", {}, count || "·")));
  // The kinds of this chapter come first, so that they are in sight without scrolling.
  const ofThisChapter = byKind(messagesOf.get(chapter) ?? []);
  const rows = [...new Set([...ofThisChapter.keys(), ...kinds])].map((kind) =>
    row([html("span", { class: "swatch", style: `color: ${colourOf(kind)}` }), kind],
      groups.map((group) => group.get(kind)?.length), kind === message?.kind ? "current" : ""));
  byId("counts").replaceChildren(row([html("b", {}, "all kinds")], columns.map((column) => column.length), ""), ...rows);
}
