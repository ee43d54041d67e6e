// The table of verdicts, which sorts and filters.

import { byId, make } from './dom.js';
import { count, formatScore, formatSize } from './text.js';

/** @import { Progress, Verdict } from './service.js' */

/**
 * @typedef {object} Row
 * @property {string} path
 * @property {string} sha256
 * @property {Verdict|Progress['stage']} verdict
 * @property {string} family
 * @property {number} [score]
 * @property {number} size
 * @property {string[]} notes
 * @property {() => void} [open] shows the evidence, if there is any
 */

/** @typedef {'path'|'verdict'|'family'|'score'|'size'|'notes'} Column */

/** @type {Verdict[]} */
export const VERDICTS = ['malicious', 'suspicious', 'error', 'unknown', 'benign'];
/** @type {Row['verdict'][]} */
const GRAVEST_FIRST = [...VERDICTS, 'scanning', 'sending', 'waiting'];
/** An archive may have 100,000 members, which is more than a browser lays out in good time. */
const ROWS_AT_A_TIME = 500;
const collator = new Intl.Collator(undefined, { numeric: true });

/**
 * @param {Column} column
 * @param {Row} a
 * @param {Row} b
 * @returns {number}
 */
function compare(column, a, b) {
  if (column === 'size' || column === 'score') return (a[column] ?? -1) - (b[column] ?? -1);
  if (column === 'verdict') return GRAVEST_FIRST.indexOf(a.verdict) - GRAVEST_FIRST.indexOf(b.verdict);
  const first = String(a[column]);
  const second = String(b[column]);
  const emptyLast = Number(!first) - Number(!second);
  return emptyLast || collator.compare(first, second);
}

/**
 * @param {Row} row
 * @param {string} text in lower case
 * @returns {boolean}
 */
function mentions({ path, verdict, family, notes, sha256 }, text) {
  return [path, verdict, family, ...notes, sha256].join('\n').toLowerCase().includes(text);
}

/**
 * @param {Row} row
 * @returns {HTMLTableRowElement}
 */
function draw(row) {
  const tr = make('tr', '', row.verdict);
  tr.onclick = row.open ?? null;
  const heading = Object.assign(make('th'), { scope: 'row' });
  heading.append(make(row.open ? 'button' : 'span', row.path, 'name'));
  const notes = make('td', '', 'name muted small');
  notes.append(...row.notes.map((note) => make('div', note)));
  tr.append(
    heading,
    make('td', row.verdict, 'verdict'),
    make('td', row.family, 'name'),
    make('td', row.score === undefined ? '' : formatScore(row.score), 'score'),
    make('td', formatSize(row.size)),
    notes,
  );
  return tr;
}

export class Table {
  /** @type {Row[]} */
  #rows = [];
  /** @type {WeakMap<Row, HTMLTableRowElement>} */
  #drawn = new WeakMap();
  /** @type {{column: Column, sign: number}} */
  #order = { column: 'verdict', sign: 1 };
  #shown = ROWS_AT_A_TIME;
  #body = byId('rows', HTMLTableSectionElement);
  #more = byId('more', HTMLButtonElement);
  #filter = byId('filter', HTMLInputElement);
  #only = byId('only', HTMLSelectElement);

  constructor() {
    this.#more.onclick = () => {
      const firstNew = this.#shown;
      this.#shown += ROWS_AT_A_TIME;
      this.show(this.#rows);
      this.#body.rows[firstNew].querySelector('button')?.focus();
    };
    this.#filter.oninput = this.#only.onchange = () => this.show(this.#rows);
    const headings = [...byId('headings', HTMLTableRowElement).cells];
    for (const heading of headings) {
      heading.onclick = () => {
        const sign = heading.ariaSort === 'ascending' ? -1 : 1;
        for (const other of headings) other.ariaSort = null;
        heading.ariaSort = sign > 0 ? 'ascending' : 'descending';
        this.#order = { column: /** @type {Column} */ (heading.dataset.column), sign };
        this.show(this.#rows);
      };
    }
  }

  /** Forgets the filter, which would hide the rows of the next batch. */
  reset() {
    this.#filter.value = this.#only.value = '';
    this.#shown = ROWS_AT_A_TIME;
  }

  /** @param {Row[]} rows */
  show(rows) {
    this.#rows = rows;
    const { column, sign } = this.#order;
    const text = this.#filter.value.trim().toLowerCase();
    const only = this.#only.value;
    const matches = rows
      .filter((row) => !only || row.verdict === only)
      .filter((row) => !text || mentions(row, text))
      .sort((a, b) => sign * compare(column, a, b) || compare('score', b, a));
    this.#place(matches.slice(0, this.#shown));

    const rest = matches.slice(this.#shown);
    const flagged = rest.filter((row) => row.verdict === 'malicious' || row.verdict === 'suspicious').length;
    this.#more.hidden = rest.length === 0;
    this.#more.textContent = `Show more (${count(rest.length, 'row')} not shown, ${flagged || 'none'} of them malicious or suspicious)`;
    byId('matches', HTMLElement).textContent = text || only ? `${matches.length.toLocaleString('en')} of ${count(rows.length, 'row')}` : '';
  }

  /**
   * Rows that were shown before keep their elements, and so the keyboard's focus.
   * @param {Row[]} rows
   */
  #place(rows) {
    const elements = rows.map((row) => {
      const element = this.#drawn.get(row) ?? draw(row);
      this.#drawn.set(row, element);
      return element;
    });
    const kept = new Set(elements);
    for (const old of [...this.#body.rows]) if (!kept.has(old)) old.remove();
    let next = this.#body.firstElementChild;
    for (const element of elements) {
      if (element === next) next = next.nextElementSibling;
      else this.#body.insertBefore(element, next);
    }
  }
}
