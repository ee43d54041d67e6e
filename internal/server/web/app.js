// Joins the page's controls to the batch, and shows what is known of it.

import { Batch, flatten } from './batch.js';
import { Connection } from './connection.js';
import { byId, say } from './dom.js';
import { csvLines, jsonLines, save } from './download.js';
import { onDrop } from './drop.js';
import { showEvidence } from './evidence.js';
import { MAX_SIZE, ServiceError } from './service.js';
import { Table, VERDICTS } from './table.js';
import { count, defang, formatSize, messageOf } from './text.js';

/** @import { Entry } from './batch.js' */
/** @import { Dropped } from './drop.js' */
/** @import { Result, Verdict } from './service.js' */
/** @import { Row } from './table.js' */

const REDRAW_MS = 100;

const filePicker = byId('files', HTMLInputElement);
const folderPicker = byId('folder', HTMLInputElement);
const password = byId('password', HTMLInputElement);
/** @type {(id: string) => HTMLButtonElement} */
const button = (id) => byId(id, HTMLButtonElement);

/**
 * A row that is made anew loses the keyboard's focus, so rows are kept for as long as they hold.
 * @type {WeakMap<Entry, {rows: Row[], outdatedBy: string}>}
 */
const rowCache = new WeakMap();
let redrawIsDue = false;

const table = new Table();
const batch = new Batch((entry) => {
  redrawSoon();
  if (!entry) return;
  rowCache.delete(entry);
  const wasJustScanned = !entry.progress && !entry.failure;
  if (wasJustScanned && isStale(entry)) connection.check(); // it may be the page that is behind
});
const connection = new Connection(redrawSoon, () => {
  button('choose').focus();
  retryErrors();
});

/**
 * @param {Entry} entry
 * @returns {string} what gave its verdicts that the service no longer has, or nothing
 */
function outdatedBy({ result, lists }) {
  const { judges } = connection;
  if (!result || !judges) return '';
  if (result.model !== judges.model) return 'an earlier model';
  return lists === judges.lists ? '' : 'earlier allow and deny lists';
}

/**
 * @param {Entry} entry
 * @returns {boolean}
 */
function isStale(entry) {
  return outdatedBy(entry) !== '';
}

/**
 * @param {Result} result
 * @returns {string[]}
 */
function notesOn({ reason = '', allowed, findings = [], warnings = [], members = [] }) {
  const otherFindings = findings.filter(({ name, detail }) => !reason.includes(detail || name));
  return [
    reason || (allowed ? 'on the allow list' : ''),
    ...otherFindings.map(({ name, detail }) => `${name}: ${detail}`),
    ...warnings,
    members.length > 0 ? `holds ${count(members.length, 'file')}` : '',
  ].map(defang);
}

/**
 * @param {Entry} entry
 * @returns {string} how a second scan is going, if one was asked for
 */
function rescanNote({ result, progress, failure }) {
  if (progress) return `${progress.stage} again`;
  return result && failure ? `not scanned again: ${messageOf(failure)}` : '';
}

/**
 * @param {Entry} entry
 * @returns {Row[]} its own, and then its members'
 */
function rowsOf(entry) {
  const { outcome, progress } = entry;
  if (progress && !entry.result) return [{ ...outcome, verdict: progress.stage, family: '', notes: [progress.note] }];
  const staleNote = isStale(entry) ? `judged by ${outdatedBy(entry)}` : '';
  /** @type {(result: Result) => Row[]} */
  const walk = (result) => {
    const { path, sha256, verdict, size, family = '', malware_probability: score, members = [] } = result;
    const notes = [result === outcome ? rescanNote(entry) : '', staleNote, ...notesOn(result)].filter(Boolean);
    const open = entry.result && (() => showEvidence(entry, result, isStale(entry)));
    return [{ path, sha256, verdict, size, family, score, notes, open }, ...members.flatMap(walk)];
  };
  return walk(outcome);
}

/**
 * @param {Entry} entry
 * @returns {Row[]}
 */
function cachedRowsOf(entry) {
  const cached = rowCache.get(entry);
  if (cached?.outdatedBy === outdatedBy(entry)) return cached.rows;
  const rows = rowsOf(entry);
  rowCache.set(entry, { rows, outdatedBy: outdatedBy(entry) });
  return rows;
}

/**
 * @param {Entry[]} entries
 * @returns {{text: string, isProblem: boolean}} how far the batch has come
 */
function progressOf(entries) {
  const due = entries.filter((entry) => entry.progress).length;
  const cutShort = entries.filter((entry) => entry.failure instanceof ServiceError);
  const done = `${(entries.length - due - cutShort.length).toLocaleString('en')} of ${count(entries.length, 'file')} done`;
  if (batch.isListing) return { text: `Still listing, ${done} so far`, isProblem: false };
  if (due > 0 && connection.trouble) return { text: `Waiting (${connection.trouble}), ${done}`, isProblem: true };
  if (due > 0) return { text: `Scanning, ${done}`, isProblem: false };
  if (cutShort.length > 0) return { text: `Stopped (${messageOf(cutShort.at(-1)?.failure)}), ${done}`, isProblem: true };
  return { text: `Finished ${count(entries.length, 'file')}`, isProblem: false };
}

/**
 * Counts the files that were given, and not their members.
 * @param {Entry[]} entries
 * @returns {string}
 */
function totalsOf(entries) {
  const judged = entries.filter((entry) => entry.result || !entry.progress);
  /** @type {(verdict: Verdict) => string} */
  const total = (verdict) => {
    const files = judged.filter((entry) => entry.outcome.verdict === verdict).length;
    return count(files, verdict, verdict === 'error' ? 'errors' : verdict);
  };
  return [...VERDICTS.filter((verdict) => verdict !== 'error').map(total), total('error')].join(', ');
}

function sayWhatIsStillLocked() {
  const [first, ...others] = batch.stillLocked;
  const more = others.length > 0 ? `, or ${count(others.length, 'other file')}` : '';
  say('password-status', first ? `That password did not fit ${first.path}${more}.` : '', true);
}

function redraw() {
  redrawIsDue = false;
  const { entries } = batch;
  const rows = entries.flatMap(cachedRowsOf);
  table.show(rows);

  const members = rows.length - entries.length;
  const inside = members > 0 ? ` The table also lists ${count(members, 'file')} inside them.` : '';
  const { text, isProblem } = progressOf(entries);
  say('status', `${text}: ${totalsOf(entries)}.${inside}`, isProblem);
  sayWhatIsStillLocked();

  const stale = entries.filter((entry) => !entry.progress && isStale(entry)).length;
  say('stale-count', count(stale, 'file was', 'files were'));
  byId('stale', HTMLElement).hidden = stale === 0;
  button('cancel').hidden = !batch.isBusy;
  button('retry').hidden = !entries.some((entry) => !entry.progress && entry.hasErrors);
  byId('results', HTMLElement).hidden = entries.length === 0;
}

function redrawSoon() {
  if (!redrawIsDue) setTimeout(redraw, REDRAW_MS);
  redrawIsDue = true;
}

/** @param {AsyncIterable<Dropped>|Iterable<Dropped>} files */
function take(files) {
  batch.addPassword(password.value);
  batch.add(files);
}

function retryErrors() {
  batch.addPassword(password.value);
  batch.scanAgain((entry) => entry.hasErrors);
}

/** @returns {Result[]} those of every row, whatever the table shows */
function allResults() {
  return batch.entries.flatMap((entry) => flatten(entry.outcome));
}

onDrop(take);
for (const picker of [filePicker, folderPicker]) {
  picker.onchange = () => {
    take([...(picker.files ?? [])].map((file) => ({ file, name: file.webkitRelativePath || file.name })));
    picker.value = '';
  };
}
byId('password-form', HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  retryErrors();
};
button('choose').onclick = () => filePicker.click();
button('choose-folder').onclick = () => folderPicker.click();
button('retry').onclick = retryErrors;
button('rescan').onclick = () => batch.scanAgain(isStale);
button('cancel').onclick = () => batch.cancel();
button('csv').onclick = () => save('malgrain-results.csv', 'text/csv', csvLines(allResults()));
button('jsonl').onclick = () => save('malgrain-results.jsonl', 'application/jsonl', jsonLines(allResults()));
button('clear').onclick = () => {
  if (!confirm(`Clear the verdicts on ${count(batch.entries.length, 'file')}? The service keeps no copy of them.`)) return;
  batch.clear();
  table.reset();
  button('choose').focus();
  redrawSoon();
};
window.onbeforeunload = (event) => {
  const isKept = batch.store() || batch.entries.length === 0;
  if (!isKept || batch.isBusy) event.preventDefault();
};
document.onvisibilitychange = () => batch.store(); // a browser may discard a hidden tab without warning

say('limit', formatSize(MAX_SIZE));
redraw();
