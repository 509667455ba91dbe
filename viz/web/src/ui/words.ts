/** The rule of the filter boxes, for lists that the page holds. `Words` in Rust is the same. */

function folded(text: string, joiner: string): string {
  let padded = "";
  const plain = text
    .toLowerCase()
    .replace(/(?<=\d)\[(\d*)\]/g, (_, extent) => {
      padded += ` ${extent}`;
      return "";
    })
    .replace(/(?<=\d)\s*[x×,]\s*(?=\d)/g, "x")
    .replace(/[-_]/g, joiner)
    .replace(/[[\],]/g, " ")
    .replaceAll("×", "x");
  return plain + padded;
}

function wordsOf(typed: string): string[] {
  const words = folded(typed, "-").split(/\s+/);
  return words.map((word) => word.replaceAll("-", " ").trim()).filter(Boolean);
}

function occurs(word: string, text: string): boolean {
  for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1)) {
    if (at === 0 || !/^\d\d/.test(text.slice(at - 1, at + 1))) return true;
  }
  return false;
}

/** The rows in whose texts every typed word occurs. */
export function filtered<T>(
  rows: readonly T[],
  typed: string,
  texts: (row: T) => (string | null | undefined)[],
): T[] {
  const numbers = typed.replace(/(?<!\S)\d{1,3}(,\d{3})+(?!\S)/g, (n) => n.replaceAll(",", ""));
  const readings = [typed, numbers].map(wordsOf);
  return rows.filter((row) => {
    const text = folded(texts(row).join(" "), " ");
    return readings.some((words) => words.every((word) => occurs(word, text)));
  });
}
