/** From what was picked or dropped to what is uploaded. */

import { tar } from "./tar";
import type { Member } from "./tar";

export interface Parcel {
  name: string;
  entries: number;
  body: Blob;
}

const ARCHIVE = /\.(zip|tar|tgz|tzst|tar\.(gz|zstd?|xz|bz2))$/i;
const LONGEST_NAME = 200;

export function picked(files: FileList): Member[] {
  return [...files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
}

/** Call it within the event, since its items do not outlast it. */
export async function dropped({ items }: DataTransfer): Promise<Member[]> {
  const found = [...items].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? walk(entry) : file ? [{ path: file.name, file }] : [];
  });
  return (await Promise.all(found)).flat();
}

async function walk(entry: FileSystemEntry): Promise<Member[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((...ends) => (entry as FileSystemFileEntry).file(...ends));
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Member[][] = [];
  // A folder is listed a batch at a time.
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    if (batch.length === 0) return found.flat();
    found.push(...(await Promise.all(batch.map(walk))));
  }
}

/** Each folder and each archive is an upload of its own. Loose files go together. */
export function parcels(members: Member[]): Parcel[] {
  const archives: Parcel[] = [];
  const folders = new Map<string, Member[]>();
  for (const member of members) {
    const { path, file } = member;
    const folder = path.slice(0, Math.max(0, path.indexOf("/")));
    if (!folder && ARCHIVE.test(path)) {
      archives.push({ name: path.replace(ARCHIVE, "") || path, entries: 1, body: file });
    } else if (!folders.get(folder)?.push(member)) {
      folders.set(folder, [member]);
    }
  }
  const packed = [...folders].map(([folder, members]) => ({
    name: folder || nameOfLoose(members),
    entries: members.length,
    body: tar(members),
  }));
  return [...packed, ...archives].map((each) => ({
    ...each,
    name: each.name.slice(0, LONGEST_NAME),
  }));
}

function nameOfLoose(members: Member[]): string {
  const chief =
    members.find(({ path }) => /^(db\.sqlite|graph_capture\.json|ops_perf)/.test(path)) ??
    members[0];
  return `${chief?.path}${members.length > 1 ? ` and ${members.length - 1} more` : ""}`;
}
