/** Text on a canvas. */

/** Draws as much of `text` as fits, and gives the width that it took. */
export function fitText(
  context: CanvasRenderingContext2D,
  text: string,
  x: number,
  y: number,
  room: number,
): number {
  let [shown, width] = [text, context.measureText(text).width];
  for (let length = text.length; width > room;) {
    length = Math.min(length - 1, Math.floor((length * room) / width));
    if (length < 2) return 0;
    shown = `${text.slice(0, length)}…`;
    width = context.measureText(shown).width;
  }
  context.fillText(shown, x, y);
  return width;
}
