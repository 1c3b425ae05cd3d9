// Whoever changes what the page shows calls `redraw`. A burst of changes costs one drawing.

let draw = () => {};
let isDue = false;

/** @type {(drawer: () => void) => void} */
export function drawWith(drawer) {
  draw = drawer;
}

/** @type {() => void} */
export function redraw() {
  if (isDue) return;
  isDue = true;
  // A hidden tab gets no frames, and its title must still count the waiting connections.
  const schedule = document.hidden ? setTimeout : requestAnimationFrame;
  schedule(() => {
    isDue = false;
    draw();
  });
}

// The frame that was asked for just before the tab was hidden never comes.
document.addEventListener("visibilitychange", () => {
  isDue = false;
  redraw();
});
