// Takes the files and folders that are dropped on the page.

import { messageOf } from './text.js';

/** @typedef {{file: File|Error, name: string}} Dropped */

/**
 * @param {FileSystemEntry} entry
 * @returns {AsyncGenerator<Dropped>} the file, or all that is in the folder
 */
async function* walk(entry) {
  const name = entry.fullPath.slice(1);
  try {
    if (entry.isFile) {
      yield { name, file: await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject)) };
      return;
    }
    const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
    for (;;) {
      /** @type {FileSystemEntry[]} */
      const children = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
      if (children.length === 0) return;
      for (const child of children) yield* walk(child);
    }
  } catch (error) {
    yield { name, file: new Error(`the browser cannot read it (${messageOf(error)})`) };
  }
}

/** @param {(files: AsyncIterable<Dropped>|Iterable<Dropped>) => void} take */
export function onDrop(take) {
  document.ondragover = (event) => {
    event.preventDefault();
    document.body.classList.add('dragging');
  };
  document.ondragleave = () => document.body.classList.remove('dragging');
  document.ondrop = (event) => {
    event.preventDefault();
    document.body.classList.remove('dragging');
    for (const item of event.dataTransfer?.items ?? []) {
      const entry = item.webkitGetAsEntry();
      const file = item.getAsFile();
      if (entry?.isDirectory) take(walk(entry));
      else if (file) take([{ file, name: file.name }]);
    }
  };
}
