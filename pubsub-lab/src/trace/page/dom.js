// The trace, and the few helpers that every view uses. Text only ever enters the page as text nodes.

const byId = (id) => document.getElementById(id);
const trace = JSON.parse(byId("trace").textContent);
// The protocol's word for a chapter: "event", "entry", "round".
const noun = trace.chapter_noun;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// `delivered[moment - 1]` is the message whose delivery begins that moment.
const delivered = trace.messages.filter((message) => message.received).sort((a, b) => a.received - b.received);
const messagesOf = Map.groupBy(trace.messages, (message) => message.chapter);
const kinds = [...new Set(trace.messages.map((message) => message.kind))];

// Steps of the golden angle keep the hues of neighbouring kinds far apart, and lightness parts the rest.
function colourOf(kind) {
  const place = kinds.indexOf(kind);
  return `oklch(${[0.66, 0.5, 0.58][place % 3]} 0.17 ${255 + 137.5 * place})`;
}

// A message as it stands at a moment: "current", "past" or "pending".
function phaseOf(message, moment) {
  if (message.received === moment) return "current";
  return message.received && message.received < moment ? "past" : "pending";
}

// A curve from `a` to `b` that bows to its left by `bow`, with a head of length `size`.
function arrow(a, b, { bow = 0, size, className, colour }) {
  const length = Math.hypot(b.x - a.x, b.y - a.y) || 1;
  const via = { x: (a.x + b.x) / 2 + (bow * (b.y - a.y)) / length, y: (a.y + b.y) / 2 - (bow * (b.x - a.x)) / length };
  const angle = Math.atan2(b.y - via.y, b.x - via.x);
  const neck = { x: b.x - 0.8 * size * Math.cos(angle), y: b.y - 0.8 * size * Math.sin(angle) };
  return svg("g", { class: `arrow ${className}`, style: colour ? `color: ${colour}` : "" },
    svg("path", { d: `M${a.x},${a.y} Q${via.x},${via.y} ${neck.x},${neck.y}` }),
    svg("path", {
      class: "head",
      d: `M0,0 L${-size},${size / 2.4} L${-size},${-size / 2.4} Z`,
      transform: `translate(${b.x},${b.y}) rotate(${(angle * 180) / Math.PI})`,
    }));
}

// Scrolls a panel, and not the page, until `top` to `bottom` is in sight.
function reveal(panel, top, bottom) {
  if (top < panel.scrollTop || bottom > panel.scrollTop + panel.clientHeight) {
    panel.scrollTop = top - Math.max(0, panel.clientHeight - (bottom - top)) / 3;
  }
}
