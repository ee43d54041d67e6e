// The user's files, and what is known of each.

import { ServiceError, scan } from './service.js';
import { restore, store } from './storage.js';
import { messageOf } from './text.js';

/** @import { Dropped } from './drop.js' */
/** @import { Progress, Result } from './service.js' */

const MAX_PASSWORDS = Number(document.documentElement.dataset.maxPasswords);
const FILE_IS_GONE = new Error('the page was reloaded, so add the file again');

/** One of the user's files. A result stays until a later scan gives another. */
export class Entry {
  /** @type {Result|undefined} */
  result;
  /** Stands for the allow and deny lists that gave the result. */
  lists = '';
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
   * @param {File|Error} file an Error if the page cannot read it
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

  /** @returns {Result[]} the innermost of those that no password has opened */
  get locked() {
    /** @type {(result: Result) => boolean} */
    const isLocked = (result) => result.cause === 'encrypted';
    return flatten(this.outcome).filter((result) => isLocked(result) && !result.members?.some(isLocked));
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
  /**
   * The drops that are still being listed.
   * @type {Set<AsyncIterable<Dropped>|Iterable<Dropped>>}
   */
  #listings = new Set();
  /**
   * The entries from before a reload, by name.
   * @type {Map<string, Entry>}
   */
  #restored = new Map();
  #stop = new AbortController();
  #onChange;

  /** @param {(entry?: Entry) => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    for (const { name, result, lists } of restore()) {
      const entry = new Entry(FILE_IS_GONE, name);
      entry.result = result;
      entry.lists = lists;
      entry.failure = result ? undefined : FILE_IS_GONE;
      this.entries.push(entry);
      this.#restored.set(name, entry);
    }
  }

  /** @returns {boolean} whether more files are to come */
  get isListing() {
    return this.#listings.size > 0;
  }

  /** @returns {boolean} */
  get isBusy() {
    return this.isListing || this.entries.some((entry) => entry.progress);
  }

  /** @returns {Result[]} what the latest password was tried on, and did not open */
  get stillLocked() {
    const latest = this.#passwords[0];
    return this.entries.filter((entry) => !entry.progress && entry.passwords.includes(latest)).flatMap((entry) => entry.locked);
  }

  /** @returns {boolean} whether the list will be there after a reload */
  store() {
    return store(this.entries.map(({ name, result, lists }) => ({ name, result, lists })));
  }

  /** @param {string} password */
  addPassword(password) {
    if (password) this.#passwords = [...new Set([password, ...this.#passwords])];
  }

  /**
   * After Cancel, the rest of the files are still listed, as not scanned. Only Clear forgets them.
   * @param {AsyncIterable<Dropped>|Iterable<Dropped>} files
   */
  async add(files) {
    const { signal } = this.#stop;
    this.#listings.add(files);
    this.#onChange();
    for await (const { file, name } of files) {
      if (!this.#listings.has(files)) return;
      const entry = new Entry(file, name);
      this.entries.push(entry);
      this.#scan(entry, signal);
    }
    this.#listings.delete(files);
    this.#onChange();
  }

  /** @param {(entry: Entry) => boolean} isWanted */
  scanAgain(isWanted) {
    for (const entry of this.entries) {
      if (!entry.progress && isWanted(entry)) this.#scan(entry, this.#stop.signal);
    }
  }

  cancel() {
    this.#stop.abort(new ServiceError('cancelled'));
    this.#stop = new AbortController();
  }

  clear() {
    this.cancel();
    this.entries = [];
    this.#passwords = [];
    this.#listings.clear();
    this.#restored.clear();
    this.store();
  }

  /**
   * A file that is added again after a reload takes the place of its old row.
   * @param {Entry} entry
   */
  #dropRestoredTwin({ name, result }) {
    const old = this.#restored.get(name);
    if (!old) return;
    const isAnotherFile = old.result !== undefined && old.result.sha256 !== result?.sha256;
    if (isAnotherFile) return;
    this.#restored.delete(name);
    this.entries.splice(this.entries.indexOf(old), 1);
  }

  /**
   * @param {Entry} entry
   * @param {AbortSignal} signal
   */
  async #scan(entry, signal) {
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
      const { result, lists } = await scan({ file, name, passwords, signal, onProgress });
      Object.assign(entry, { passwords, result, lists });
      this.#dropRestoredTwin(entry);
    } catch (error) {
      entry.failure = error;
    }
    onProgress();

    const [latest] = this.#passwords;
    const missedAPassword = latest !== undefined && !passwords.includes(latest); // it was given during this scan
    if (missedAPassword && !entry.failure && entry.locked.length > 0) this.#scan(entry, signal);
  }
}
