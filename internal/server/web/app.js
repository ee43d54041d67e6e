// Joins the page's controls to the batch, and shows what is known of it.

import { Batch, flatten } from './batch.js';
import { Connection } from './connection.js';
import { byId, say } from './dom.js';
import { csvLines, jsonLines, save } from './download.js';
import { onDrop } from './drop.js';
import { showEvidence } from './evidence.js';
import { MAX_SIZE, ServiceError } from './service.js';
import { Table } from './table.js';
import { count, formatSize, messageOf } from './text.js';

/** @import { Entry } from './batch.js' */
/** @import { Dropped } from './drop.js' */
/** @import { Result } from './service.js' */
/** @import { Row } from './table.js' */

const REDRAW_MS = 100;

const picker = byId('files', HTMLInputElement);
const password = byId('password', HTMLInputElement);
/** @type {(id: string) => HTMLButtonElement} */
const button = (id) => byId(id, HTMLButtonElement);

/** @type {WeakMap<Entry, Row[]>} */
let rowCache = new WeakMap();
let redrawIsDue = false;

const table = new Table();
const batch = new Batch((entry) => {
  if (isStale(entry) && !entry.progress && !entry.failure) connection.check(); // or its model is the newer one
  rowCache.delete(entry);
  redrawSoon();
});
const connection = new Connection(
  () => {
    rowCache = new WeakMap();
    redrawSoon();
  },
  () => {
    button('choose').focus();
    retryErrors();
  },
);

/**
 * @param {Entry} entry
 * @returns {boolean} whether its verdicts are those of a model that the service no longer has
 */
function isStale({ result }) {
  return result !== undefined && connection.model !== '' && result.model !== connection.model;
}

/**
 * @param {Entry} entry
 * @returns {Row[]} its own, and then its members'
 */
function rowsOf(entry) {
  const { outcome, progress, failure } = entry;
  if (progress && !entry.result) return [{ ...outcome, verdict: progress.stage, family: '', notes: progress.note }];
  const again = progress ? `${progress.stage} again` : failure && entry.result && `not scanned again: ${messageOf(failure)}`;
  /** @type {(result: Result) => Row[]} */
  const walk = (result) => {
    const { path, sha256, verdict, size, family = '', malware_probability: probability, members = [], warnings = [] } = result;
    const notes = [
      result === outcome && again,
      isStale(entry) && 'judged by an earlier model',
      members.length > 0 && `holds ${count(members.length, 'file')}`,
      result.allowed && 'on the allow list',
      result.denied && 'on the deny list',
      result.reason,
      ...warnings,
    ];
    const open = entry.result && (() => showEvidence(entry, result, isStale(entry)));
    return [{ path, sha256, verdict, size, family, probability, notes: notes.filter(Boolean).join('; '), open }, ...members.flatMap(walk)];
  };
  return walk(outcome);
}

/**
 * @param {Entry[]} entries
 * @returns {{text: string, isProblem: boolean}} how far the batch has come
 */
function progressOf(entries) {
  const due = entries.filter((entry) => entry.progress).length;
  const cutShort = entries.filter((entry) => entry.failure instanceof ServiceError);
  const done = `${(entries.length - due - cutShort.length).toLocaleString('en')} of ${count(entries.length, 'file')} done`;
  if (due > 0 && connection.trouble) return { text: `Waiting (${connection.trouble}), ${done}`, isProblem: true };
  if (due > 0) return { text: `Scanning, ${done}`, isProblem: false };
  if (cutShort.length > 0) return { text: `Stopped (${messageOf(cutShort.at(-1)?.failure)}), ${done}`, isProblem: true };
  return { text: `Finished ${count(entries.length, 'file')}`, isProblem: false };
}

function redraw() {
  redrawIsDue = false;
  const { entries } = batch;
  const rows = entries.flatMap((entry) => {
    const own = rowCache.get(entry) ?? rowsOf(entry);
    rowCache.set(entry, own);
    return own;
  });
  table.show(rows);

  const [malicious, benign, unknown, errors] = ['malicious', 'benign', 'unknown', 'error'].map((verdict) => rows.filter((row) => row.verdict === verdict).length);
  const members = rows.length > entries.length ? `, with ${rows.length - entries.length} more inside` : '';
  const { text, isProblem } = progressOf(entries);
  say('status', `${text}${members}: ${malicious} malicious, ${benign} benign, ${unknown} unknown, ${count(errors, 'error')}.`, isProblem);

  const stale = entries.filter((entry) => !entry.progress && isStale(entry)).length;
  say('stale-count', count(stale, 'file was', 'files were'));
  byId('stale', HTMLElement).hidden = stale === 0;
  button('cancel').hidden = !entries.some((entry) => entry.progress);
  button('retry').hidden = errors === 0 && !entries.some((entry) => entry.failure);
  byId('results', HTMLElement).hidden = entries.length === 0;
}

function redrawSoon() {
  if (!redrawIsDue) setTimeout(redraw, REDRAW_MS);
  redrawIsDue = true;
}

/** @param {AsyncIterable<Dropped>|Iterable<Dropped>} files */
async function take(files) {
  const { signal } = batch;
  batch.addPassword(password.value);
  for await (const { file, name } of files) {
    if (signal.aborted) return;
    batch.add(file, name);
  }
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
picker.onchange = () => {
  take([...(picker.files ?? [])].map((file) => ({ file, name: file.name })));
  picker.value = '';
};
byId('password-form', HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  retryErrors();
};
button('choose').onclick = () => picker.click();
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
  if (batch.entries.length > 0) event.preventDefault();
};

say('limit', formatSize(MAX_SIZE));
