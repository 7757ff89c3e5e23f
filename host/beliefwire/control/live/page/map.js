// Draws the site from above, x to the right and y up, in the screen's own pixels so that lines stay heavy.

const MARGIN_PX = 60;
const MOST_LABELS = 24;
const MARK_PX = 14; // from the middle of an anchor's mark to its edge
const LABEL_GAP_PX = 24;

export function drawMap(svg, picture) {
  const anchors = picture.motes.filter((mote) => mote.position_m);
  const belief = picture.belief;
  const { width, height } = svg.getBoundingClientRect();
  const add = (tag, attributes) => {
    const element = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  };
  svg.replaceChildren();
  svg.classList.toggle("outdated", Boolean(belief?.outdated));
  if (!anchors.length) {
    add("text", { x: width / 2, y: height / 2 }).textContent = "The anchors have no positions yet";
    return;
  }
  const targets = [belief?.trail_m.at(-1), picture.truth_m].filter(Boolean);
  const { pixelsPerMetre, toScreen } = fit(anchors.map((mote) => mote.position_m), targets, width, height);

  if (belief) {
    for (const part of belief.ellipses) {
      const [rx, ry] = part.radii_m.map((radius) => Math.max(radius * pixelsPerMetre, 2));
      const transform = `translate(${toScreen(part.centre_m)}) rotate(${-part.degrees})`;
      add("ellipse", { rx, ry, transform, "fill-opacity": 0.05 + 0.2 * part.weight });
    }
    add("polyline", { class: "trail", points: belief.trail_m.map(toScreen).join(" ") });
  }
  const leads = (mote) => mote.number === belief?.leader && !belief.outdated;
  for (const mote of anchors) {
    const [x, y] = toScreen(mote.position_m);
    if (leads(mote)) add("circle", { class: "leader", cx: x, cy: y, r: 22 });
    add("path", { d: `M${x},${y - MARK_PX}l12,21h-24z` });
  }
  if (belief) {
    const [cx, cy] = toScreen(belief.trail_m.at(-1));
    add("circle", { class: "mean", cx, cy, r: 11 });
  }
  if (picture.truth_m) add("path", { class: "truth", d: `M${toScreen(picture.truth_m)}m-13,0h26m-13,-13v26` });

  const metres = roundLength(width / 5 / pixelsPerMetre);
  add("path", { class: "scale", d: `M20,${height - 28}v10h${metres * pixelsPerMetre}v-10` });
  const scale = add("text", { x: 20 + (metres * pixelsPerMetre) / 2, y: height - 28 });
  scale.textContent = `${metres} m`;

  const marks = anchors.map((mote) => toScreen(mote.position_m));
  const taken = [scale.getBBox(), ...marks.map(([x, y]) => ({ x: x - MARK_PX, y: y - MARK_PX, width: 2 * MARK_PX, height: 2 * MARK_PX }))];
  for (const mote of anchors.filter((each) => leads(each) || anchors.length <= MOST_LABELS)) {
    const label = add("text", {});
    const letters = [...mote.name];
    label.textContent = letters.length > 12 ? `${letters.slice(0, 11).join("")}…` : mote.name;
    place(label, toScreen(mote.position_m), taken, width, height);
  }
}

// On the first side of its mark where it covers nothing. With no such side it is left out.
function place(label, [x, y], taken, mapWidth, mapHeight) {
  const { y: top, width, height } = label.getBBox();
  const [across, along] = [LABEL_GAP_PX + width / 2, LABEL_GAP_PX + height / 2];
  const sides = [[0, -along], [0, along], [across, 0], [-across, 0], [across, -along], [-across, -along], [across, along], [-across, along]];
  const box = sides
    .map(([right, down]) => ({ x: Math.max(Math.min(x + right - width / 2, mapWidth - width - 8), 2), y: y + down - height / 2, width, height }))
    .find((each) => each.y >= 0 && each.y + height <= mapHeight && !taken.some((other) => overlap(each, other)));
  if (!box) return label.remove();
  taken.push(box);
  label.setAttribute("x", box.x + width / 2);
  label.setAttribute("y", box.y - top);
}

function overlap(one, other) {
  const meets = (at, size) => one[at] < other[at] + other[size] && other[at] < one[at] + one[size];
  return meets("x", "width") && meets("y", "height");
}

// Centred on the anchors. It zooms out in steps to keep the targets in sight, so the picture seldom moves.
function fit(places, targets, width, height) {
  const middle = [0, 1].map((axis) => {
    const values = places.map((place) => place[axis]);
    return (Math.min(...values) + Math.max(...values)) / 2;
  });
  const room = [width, height].map((side) => Math.max(side / 2 - MARGIN_PX, 20));
  const reach = (point) => Math.max(...[0, 1].map((axis) => Math.abs(point[axis] - middle[axis]) / room[axis]));
  let metresPerPixel = Math.max(...places.map(reach), 0.002);
  while (targets.some((target) => reach(target) > 1.1 * metresPerPixel)) metresPerPixel *= 1.5;
  return {
    pixelsPerMetre: 1 / metresPerPixel,
    toScreen: ([x, y]) => [width / 2 + (x - middle[0]) / metresPerPixel, height / 2 - (y - middle[1]) / metresPerPixel],
  };
}

function roundLength(most) {
  const decade = 10 ** Math.floor(Math.log10(most));
  return Number(([5, 2, 1].find((step) => step * decade <= most) * decade).toPrecision(1));
}
