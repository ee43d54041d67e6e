// The user's files, and what is known of each.

import { ServiceError, scan } from './service.js';
import { messageOf } from './text.js';

/** @import { Progress, Result } from './service.js' */

const MAX_PASSWORDS = Number(document.documentElement.dataset.maxPasswords);

/** One of the user's files. A result stays until a later scan gives another. */
export class Entry {
  /** @type {Result|undefined} */
  result;
  /**
   * The passwords that gave the result.
   * @type {string[]}
   */
  passwords = [];
  /**
   * Set while a scan is due.
   * @type {Progress|undefined}
   */
  progress;
  /**
   * Why the last scan gave no result.
   * @type {unknown}
   */
  failure;

  /**
   * @param {File|Error} file an Error if the browser cannot read it
   * @param {string} name
   */
  constructor(file, name) {
    this.file = file;
    this.name = name;
  }

  /** @returns {Result} the result, or an error that stands for it */
  get outcome() {
    const size = this.file instanceof File ? this.file.size : 0;
    const reason = `not scanned: ${this.progress ? 'its turn has not come' : messageOf(this.failure)}`;
    return this.result ?? { path: this.name, sha256: '', size, verdict: 'error', reason, model: '' };
  }

  /** @returns {boolean} */
  get hasErrors() {
    return this.failure !== undefined || flatten(this.outcome).some((result) => result.verdict === 'error');
  }
}

/**
 * Lists results as `malgrain scan` does: each archive after its members.
 * @param {Result} result
 * @returns {Result[]}
 */
export function flatten(result) {
  return [...(result.members ?? []).flatMap(flatten), result];
}

export class Batch {
  /** @type {Entry[]} */
  entries = [];
  /**
   * Every password that was given, the latest first. An archive may need several, and one may open several archives.
   * @type {string[]}
   */
  #passwords = [];
  #stop = new AbortController();
  #onChange;

  /** @param {(entry: Entry) => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  /** @returns {AbortSignal} what the next Cancel or Clear aborts */
  get signal() {
    return this.#stop.signal;
  }

  /** @param {string} password */
  addPassword(password) {
    if (password) this.#passwords = [...new Set([password, ...this.#passwords])];
  }

  /**
   * @param {File|Error} file
   * @param {string} name
   */
  add(file, name) {
    const entry = new Entry(file, name);
    this.entries.push(entry);
    this.#scan(entry);
  }

  /** @param {(entry: Entry) => boolean} isWanted */
  scanAgain(isWanted) {
    for (const entry of this.entries) if (!entry.progress && isWanted(entry)) this.#scan(entry);
  }

  cancel() {
    this.#stop.abort(new ServiceError('cancelled'));
    this.#stop = new AbortController();
  }

  clear() {
    this.cancel();
    this.entries = [];
    this.#passwords = [];
  }

  /** @param {Entry} entry */
  async #scan(entry) {
    const { file, name } = entry;
    const passwords = [...new Set([...this.#passwords.slice(0, 1), ...entry.passwords, ...this.#passwords])].slice(0, MAX_PASSWORDS);
    /** @param {Progress} [progress] */
    const onProgress = (progress) => {
      entry.progress = progress;
      this.#onChange(entry);
    };
    entry.failure = undefined;
    try {
      if (file instanceof Error) throw file;
      Object.assign(entry, { passwords, result: await scan({ file, name, passwords, signal: this.signal, onProgress }) });
    } catch (error) {
      entry.failure = error;
    }
    onProgress();
  }
}
