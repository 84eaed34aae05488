// Regions of stations, each a primary above its standby, and the links as the stations see them.

const STATION = { width: 124, height: 52 };
const STANDBY = { width: 124, height: 30 };
const STATION_PITCH = 230;
const REGION_MARGIN = { x: 86, top: 66, bottom: 80 };
const REGION_GAP = 50;

const copies = trace.nodes.filter((node) => node.place.station);
const primaries = copies.filter((node) => !node.place.station.is_standby);
const stations = new Map(primaries.map((node) => [node.place.station.station, node]));
const regions = [...Map.groupBy(primaries, (node) => node.place.station.region)]
  .map(([number, members]) => ({ number, members }))
  .sort((a, b) => a.number - b.number);

// A region's stations stand on a circle, its master at the top, and regions follow each other like words.
// Gives the far corner of it all.
function layOutNetwork(top, leastWidth) {
  for (const region of regions) {
    const count = region.members.length;
    const radius = count > 1 ? STATION_PITCH / 2 / Math.sin(Math.PI / count) : 0;
    const turn = (place) => (2 * Math.PI * place) / count;
    region.spots = region.members.map((_, place) => ({ x: radius * Math.sin(turn(place)), y: 0.8 * radius * (1 - Math.cos(turn(place))) }));
    region.width = 2 * (Math.max(...region.spots.map(({ x }) => x)) + REGION_MARGIN.x);
    region.height = Math.max(...region.spots.map(({ y }) => y)) + REGION_MARGIN.top + REGION_MARGIN.bottom;
  }
  const area = regions.reduce((sum, { width, height }) => sum + (width + REGION_GAP) * (height + REGION_GAP), 0);
  const lineWidth = Math.max(leastWidth, 1.6 * Math.sqrt(area));
  const corner = { x: 0, y: top };
  let [x, y] = [REGION_GAP / 2, top];
  for (const region of regions) {
    if (x > REGION_GAP && x + region.width > lineWidth) [x, y] = [REGION_GAP / 2, corner.y];
    Object.assign(region, { x, y });
    region.members.forEach((node, place) =>
      Object.assign(node, { x: x + region.width / 2 + region.spots[place].x, y: y + REGION_MARGIN.top + region.spots[place].y, box: STATION }));
    x += region.width + REGION_GAP;
    Object.assign(corner, { x: Math.max(corner.x, x - REGION_GAP / 2), y: Math.max(corner.y, y + region.height + REGION_GAP / 2) });
  }
  for (const node of copies.filter((copy) => copy.place.station.is_standby)) {
    const primary = stations.get(node.place.station.station) ?? { x: 0, y: top };
    Object.assign(node, { x: primary.x, y: primary.y + (STATION.height + STANDBY.height) / 2 + 2, box: STANDBY });
  }
  return corner;
}

function drawCopy(node, look) {
  const [role] = look.status.split("; ");
  if (node.place.station.is_standby) return [svg("text", { class: "status", y: 5 }, look.mood === "active" ? `standby: ${role}` : "standby")];
  return [svg("text", { class: "name", y: -4 }, node.name), svg("text", { class: "status", y: 15 }, `rank ${node.rank}, ${role}`)];
}

// A link is dead if either end thinks so, and else in the tree if either end uses it.
function drawNetwork(looks) {
  const order = ["dead", "used", "spare"];
  const ends = copies.flatMap((node) => (looks.get(node)?.ties ?? []).map((tie) => ({ ...tie, own: node.place.station.station })));
  const links = [...Map.groupBy(ends, ({ own, station }) => [own, station].sort().join()).values()]
    .map((both) => both.sort((a, b) => order.indexOf(a.state) - order.indexOf(b.state))[0])
    .filter(({ own, station }) => stations.has(own) && stations.has(station));
  const frames = regions.filter(({ members }) => members.some((node) => looks.has(node))).map(({ number, x, y, width, height }) =>
    svg("g", { class: "region" }, svg("rect", { x, y, width, height, rx: 16 }), svg("text", { x: x + 14, y: y + 24 }, `region ${number}`)));
  return [...frames, ...links.map(drawTie)];
}

// A link between regions bows, so that it passes clear of the masters in between.
function drawTie({ own, station, state, label }) {
  const [a, b] = [stations.get(own), stations.get(station)];
  const isUplink = a.place.station.region !== b.place.station.region;
  const lift = isUplink ? Math.min(Math.abs(a.x - b.x) / 4, 130) : 0;
  const middle = { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 };
  return svg("g", { class: `tie ${state}` },
    svg("path", { d: `M${a.x},${a.y} Q${middle.x},${middle.y - lift} ${b.x},${b.y}` }),
    svg("text", { x: middle.x, y: middle.y - lift / 2 + (isUplink ? -6 : 18) }, state === "dead" ? "✕ dead" : label));
}
