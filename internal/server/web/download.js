// Writes results as `malgrain scan` does. The page does that itself, so that it works after the service has gone.

import { make } from './dom.js';
import { visible } from './text.js';

/** @import { Result } from './service.js' */

const COLUMNS = (document.documentElement.dataset.columns ?? '').split(',');
const REVOKE_AFTER_MS = 60_000;

/**
 * @param {string} name
 * @param {string} type
 * @param {string[]} parts
 */
export function save(name, type, parts) {
  const href = URL.createObjectURL(new Blob(parts, { type }));
  Object.assign(make('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), REVOKE_AFTER_MS);
}

/**
 * @param {Result[]} results
 * @returns {string[]}
 */
export function jsonLines(results) {
  return results.map((result) => `${visible(JSON.stringify({ ...result, members: undefined }))}\n`);
}

/**
 * @param {Result[]} results
 * @returns {string[]}
 */
export function csvLines(results) {
  return [COLUMNS, ...results.map(cellsOf)].map((cells) => `${cells.map(quote).join(',')}\n`);
}

/**
 * @param {Result} result
 * @returns {string[]}
 */
function cellsOf(result) {
  /** @type {Record<string, unknown>} */
  const fields = { allowed: false, ...result, warnings: result.warnings?.join(' | ') };
  result.candidates?.forEach(({ label, probability }, i) => Object.assign(fields, { [`label${i + 1}`]: label, [`probability${i + 1}`]: probability }));
  return COLUMNS.map((column) => String(fields[column] ?? ''));
}

/**
 * Makes a field that a spreadsheet shows as text and never runs as a formula, whatever separator it expects.
 * @param {string} cell
 * @returns {string}
 */
function quote(cell) {
  const text = cell.replace(/[^\n\t]+/g, visible).replace(/^(?=[ \n\t]*([=+@]|-[^]))/, "'");
  return /[,;"\n\t]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
