// The current chapter as a space-time diagram: a line for each node, and time running downwards.

const DIAGRAM = { width: 400, top: 104, left: 14, right: 46, tick: 26 };
// A longer chapter is shown in parts.
const MESSAGES_A_PART = 120;

// Lamport times: a message arrives one tick after both its sending and its receiver's last step.
function timeMessages(messages) {
  const steps = messages.flatMap((message) => [
    { message, order: message.sent + 0.5 },
    { message, order: message.received ?? Infinity, isArrival: true },
  ]);
  const [clocks, times] = [new Map(), new Map()];
  for (const { message, isArrival } of steps.sort((a, b) => a.order - b.order)) {
    if (!isArrival) {
      times.set(message, { sent: clocks.get(message.from) ?? 0 });
      continue;
    }
    const time = times.get(message);
    time.received = Math.max(time.sent, clocks.get(message.to) ?? 0) + 1;
    clocks.set(message.to, time.received);
  }
  return times;
}

function drawSpacetime({ moment, message: current, chapter }, goTo) {
  const all = messagesOf.get(chapter) ?? [];
  const part = Math.floor(Math.max(0, all.indexOf(current)) / MESSAGES_A_PART);
  const messages = all.slice(part * MESSAGES_A_PART, (part + 1) * MESSAGES_A_PART);
  const parts = Math.ceil(all.length / MESSAGES_A_PART);
  byId("spacetime-title").textContent = `This ${noun} in space and time${parts > 1 ? `, part ${part + 1} of ${parts}` : ""}`;

  const times = timeMessages(messages);
  const lanes = [...new Set(messages.flatMap((message) => [message.from, message.to]))];
  const ticks = Math.max(1, ...[...times.values()].map((time) => time.received));
  const tick = Math.max(DIAGRAM.tick, Math.min(70, 480 / ticks));
  const height = DIAGRAM.top + tick * ticks + 24;
  const pitch = (DIAGRAM.width - DIAGRAM.left - DIAGRAM.right) / Math.max(1, lanes.length - 1);
  const at = (node, time) => ({ x: DIAGRAM.left + pitch * lanes.indexOf(node), y: DIAGRAM.top + 8 + tick * time });

  const lifelines = lanes.flatMap((node) => {
    const { x } = at(node, 0);
    const place = { transform: `translate(${x + 3},${DIAGRAM.top - 6}) rotate(-68)`, style: `font-size: ${Math.min(13, pitch)}px` };
    return [svg("line", { class: "lifeline", x1: x, x2: x, y1: DIAGRAM.top, y2: height }), svg("text", place, trace.nodes[node].name)];
  });
  const arrows = messages.map((message) => {
    const { sent, received } = times.get(message);
    const style = { size: 10, className: phaseOf(message, moment), colour: colourOf(message.kind) };
    const drawn = arrow(at(message.from, sent), at(message.to, received), style);
    drawn.append(svg("title", {}, `${message.kind} ${message.detail}`));
    if (message.received) drawn.addEventListener("click", () => goTo(message.received));
    return drawn;
  });
  byId("spacetime").setAttribute("viewBox", `0 0 ${DIAGRAM.width} ${height}`);
  byId("spacetime").replaceChildren(...lifelines, ...arrows);
  if (current) {
    const scale = byId("spacetime-scroll").clientWidth / DIAGRAM.width;
    const { y } = at(current.to, times.get(current).received);
    reveal(byId("spacetime-scroll"), (y - 2 * tick) * scale, (y + 12) * scale);
  }
}
