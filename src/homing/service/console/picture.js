// The floor's own picture, where its map came with one.

import { send } from "./api.js";
import { svg } from "./dom.js";
import { state } from "./state.js";

export const image = svg("image", { preserveAspectRatio: "none" });
const pictureOfFloor = () => state.map.pictures.find((each) => String(each.floor) === String(state.floor));
let shownFloor = null;

/** It needs the token, which an <image> cannot send. */
export async function loadPicture() {
  const { floor } = state;
  if (floor !== shownFloor || !pictureOfFloor()) show(null);
  const response = pictureOfFloor() && (await send("GET", `api/map/picture?floor=${encodeURIComponent(floor)}`));
  const blob = response?.ok && (await response.blob());
  if (blob && floor === state.floor) show(blob);
}

function show(blob) {
  URL.revokeObjectURL(image.getAttribute("href"));
  if (blob) image.setAttribute("href", URL.createObjectURL(blob));
  else image.removeAttribute("href");
  shownFloor = state.floor;
}

/** Gives whether there is one. */
export function placePicture(view) {
  const picture = pictureOfFloor();
  if (!picture) return false;
  const [width, height] = [picture.width_m * view.scale, picture.height_m * view.scale];
  const transform = `translate(${view.project(picture.origin)}) rotate(${(-180 * picture.yaw) / Math.PI})`;
  for (const [name, value] of Object.entries({ y: -height, width, height, transform })) image.setAttribute(name, value);
  return true;
}
