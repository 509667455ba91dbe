/** What every drawing on a canvas needs. */

export type Context = CanvasRenderingContext2D;
export type Box = [x: number, y: number, width: number, height: number];

/** Keeps what `draw` paints inside the box. */
export function clipped(context: Context, box: Box, draw: () => void): void {
  context.save();
  context.beginPath();
  context.rect(...box);
  context.clip();
  draw();
  context.restore();
}

/** Draws as much of `text` as fits, and gives the width that it took. */
export function fitText(
  context: Context,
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
