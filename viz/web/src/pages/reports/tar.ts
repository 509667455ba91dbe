/** Packs files as a tar. A Blob only refers to its files, so none is read until it is sent. */

export interface Member {
  path: string;
  file: File;
}

const BLOCK = 512;
/** What eleven octal digits can hold. */
const LARGEST_PLAIN = 8 ** 11 - 1;
const encoder = new TextEncoder();

function padding(size: number): Uint8Array<ArrayBuffer> {
  return new Uint8Array((BLOCK - (size % BLOCK)) % BLOCK);
}

function header(type: "0" | "x", size: number, modified: number): Uint8Array<ArrayBuffer> {
  const block = new Uint8Array(BLOCK);
  const put = (at: number, text: string) => block.set(encoder.encode(text), at);
  const octal = (value: number) => Math.min(value, LARGEST_PLAIN).toString(8).padStart(11, "0");
  put(0, "file");
  put(100, "0000644");
  put(124, octal(size));
  put(136, octal(modified));
  put(148, " ".repeat(8));
  put(156, type);
  put(257, "ustar\u000000");
  const sum = block.reduce((sum, byte) => sum + byte, 0);
  put(148, `${sum.toString(8).padStart(6, "0")}\0`);
  return block;
}

/** A line of an extended header, which begins with its own length. */
function record(key: string, value: string | number): string {
  const rest = ` ${key}=${value}\n`;
  const length = encoder.encode(rest).length;
  return `${length + String(length + String(length).length).length}${rest}`;
}

/** Each name and size goes in an extended header, where neither has a limit. */
export function tar(members: Member[]): Blob {
  const parts = members.flatMap(({ path, file }) => {
    const facts = encoder.encode(record("path", path) + record("size", file.size));
    const modified = Math.max(0, Math.floor(file.lastModified / 1000));
    const extended = [header("x", facts.length, modified), facts, padding(facts.length)];
    return [...extended, header("0", file.size, modified), file, padding(file.size)];
  });
  return new Blob([...parts, new Uint8Array(2 * BLOCK)]);
}
