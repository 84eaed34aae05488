// The grid, the nodes beside it, and the messages of the current chapter.

const BOX = { width: 132, height: 90 };
const PITCH = { x: 176, y: 130 };
const MAX_ARROWS = 200;
// A delivered message stays in the picture this long, which shows the path of a traversal.
const TRAIL_MOMENTS = 40;

const cellKey = ({ x, y }) => `${x},${y}`;
const onGrid = new Map(trace.nodes.filter((node) => node.place.cell).map((node) => [cellKey(node.place.cell), node]));

// Hubs go above the grid and all others to its right, where a newcomer takes the seat of one that has left.
function layOut() {
  const extent = (axis) => [...onGrid.values()].reduce((most, node) => Math.max(most, node.place.cell[axis] + 1), 0);
  const [columns, rows] = [extent("x"), extent("y")];
  const hubs = trace.nodes.filter((node) => node.place === "hub");
  const seats = [];
  for (const node of trace.nodes.filter((node) => node.place === "side")) {
    node.arrives = node.looks[0]?.from ?? 0;
    const free = seats.findIndex((sitter) => sitter.looks.at(-1)?.mood === "gone" && sitter.looks.at(-1).from < node.arrives);
    node.seat = free < 0 ? seats.length : free;
    if (free >= 0) seats[free].unseated = node.arrives;
    seats[node.seat] = node;
  }
  const seatRows = Math.max(rows, Math.ceil(Math.sqrt(seats.length) / (regions.length ? 2 : 1)));
  const top = hubs.length ? 1.1 : 0;
  const firstSeat = columns && columns + 0.25;
  const width = Math.max(hubs.length, seats.length ? firstSeat + Math.ceil(seats.length / seatRows) : columns, 1);
  const put = (node, x, y) => Object.assign(node, { x: (x + 0.5) * PITCH.x, y: (y + 0.5) * PITCH.y });
  hubs.forEach((node, place) => put(node, (width - hubs.length) / 2 + place, 0));
  for (const node of trace.nodes) {
    if (node.place.cell) put(node, node.place.cell.x, top + rows - 1 - node.place.cell.y);
    if (node.place === "side") put(node, firstSeat + Math.floor(node.seat / seatRows), top + (node.seat % seatRows));
  }
  const across = Math.max(width, 2) * PITCH.x;
  const corner = layOutNetwork((top + Math.max(seatRows, 1)) * PITCH.y, across);
  byId("system").setAttribute("viewBox", `0 0 ${Math.max(across, corner.x)} ${corner.y}`);
}

function lookAt(node, moment) {
  return moment >= node.unseated ? undefined : node.looks.findLast((look) => look.from <= moment);
}

function drawNode(node, look, isInvolved) {
  const where = `rank ${node.rank}${node.place.cell ? `  <${cellKey(node.place.cell)}>` : ""}`;
  const facts = [where, ...look.status.split("; ").filter(Boolean)];
  const clipped = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
  const squeeze = node.name.length > 12 ? { textLength: BOX.width - 10, lengthAdjust: "spacingAndGlyphs" } : {};
  const box = node.box ?? BOX;
  const texts = node.place.station ? drawCopy(node, look) : [
    svg("text", { class: "name", y: -24, ...squeeze }, node.name),
    ...facts.slice(0, 4).map((fact, line) => svg("text", { class: "status", y: -7 + 15 * line }, clipped(fact, 19))),
  ];
  return svg("g", { class: `node ${look.mood}${isInvolved ? " involved" : ""}`, transform: `translate(${node.x},${node.y})` },
    svg("title", {}, [node.name, ...facts].join("\n")),
    svg("rect", { x: -box.width / 2, y: -box.height / 2, ...box, rx: 10 }),
    ...texts,
    ...(look.has_token ? [svg("circle", { class: "token", cx: BOX.width / 2 - 2, cy: 2 - BOX.height / 2, r: 14 })] : []));
}

// Where the line from the middle of `from` towards `to` leaves the box.
function edge(from, to) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  if (!dx && !dy) return from;
  const { width, height } = from.box ?? BOX;
  const share = Math.min(width / 2 / Math.abs(dx), height / 2 / Math.abs(dy));
  return { x: from.x + dx * share, y: from.y + dy * share };
}

function arrowBetween(from, to, style) {
  const [a, b] = [edge(from, to), edge(to, from)];
  return arrow(a, b, { bow: Math.hypot(b.x - a.x, b.y - a.y) / 7, size: 14, ...style });
}

function drawSystem({ moment, message: current, chapter }) {
  const looks = new Map(trace.nodes.map((node) => [node, lookAt(node, moment)]).filter(([, look]) => look));
  const links = [...looks.keys()].filter((node) => node.place.cell).flatMap((node) => {
    const { x, y } = node.place.cell;
    const neighbours = [{ x: x - 1, y }, { x, y: y - 1 }].map((cell) => onGrid.get(cellKey(cell)));
    return neighbours.filter((other) => looks.has(other))
      .map((other) => svg("line", { class: "link", x1: node.x, y1: node.y, x2: other.x, y2: other.y }));
  });
  const ends = current ? [trace.nodes[current.from], trace.nodes[current.to]] : [];
  const nodes = [...looks].map(([node, look]) => drawNode(node, look, ends.includes(node)));
  const parents = [...looks].filter(([, look]) => look.parent !== null)
    .map(([node, look]) => arrowBetween(node, trace.nodes[look.parent], { className: "parent", bow: 0, size: 18 }));
  const isShown = (message) => message.sent <= moment && (message.received ?? Infinity) > moment - TRAIL_MOMENTS;
  const others = (messagesOf.get(chapter) ?? []).filter((message) => message !== current && isShown(message));
  const arrows = [...others.slice(-MAX_ARROWS), ...(current ? [current] : [])].map((message) =>
    arrowBetween(trace.nodes[message.from], trace.nodes[message.to], {
      className: phaseOf(message, moment),
      colour: colourOf(message.kind),
      size: message === current ? 24 : 14,
    }));
  byId("system").replaceChildren(...drawNetwork(looks), ...links, ...nodes, ...parents, ...arrows);
}
