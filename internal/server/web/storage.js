// Keeps the list over a reload. It lies in the tab's own storage, and holds neither files nor passwords.

/** @import { Result } from './service.js' */

/**
 * @typedef {object} StoredEntry
 * @property {string} name
 * @property {Result} [result] absent if the file was not scanned
 * @property {string} lists
 */

const KEY = 'malgrain-list';

/**
 * @param {StoredEntry[]} entries
 * @returns {boolean} whether the browser had room for them, and allows storage
 */
export function store(entries) {
  try {
    sessionStorage.removeItem(KEY); // or an older list would come back if this one does not fit
    sessionStorage.setItem(KEY, JSON.stringify(entries));
    return true;
  } catch {
    return false;
  }
}

/** @returns {StoredEntry[]} */
export function restore() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY) ?? '[]');
  } catch {
    return [];
  }
}
