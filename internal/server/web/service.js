// Talks to the service, and never sends it more at once than it can hold.

import { formatSize } from './text.js';

/** @typedef {'malicious'|'suspicious'|'error'|'unknown'|'benign'} Verdict */

/**
 * The fields of a scan's result that the page reads. Downloads keep the others too.
 * @typedef {object} Result
 * @property {string} path
 * @property {string} sha256
 * @property {number} size
 * @property {Verdict} verdict
 * @property {string} model
 * @property {string} [family]
 * @property {number} [malware_probability]
 * @property {{label: string, probability: number}[]} [candidates]
 * @property {string} [reason]
 * @property {string} [cause]
 * @property {{name: string, detail: string}[]} [findings]
 * @property {string[]} [warnings]
 * @property {boolean} [allowed]
 * @property {Result[]} [members]
 */

/** @typedef {{file: string, hash: string, families: string[]}} Model */

/** @typedef {{model: string, lists: string}} Judges stands for the models, and the allow and deny lists, that give verdicts */

/** @typedef {{stage: 'waiting'|'sending'|'scanning', note: string}} Progress */

/**
 * @typedef {object} Upload
 * @property {File} file
 * @property {string} name
 * @property {string[]} passwords
 * @property {AbortSignal} signal
 * @property {(progress: Progress) => void} onProgress
 */

export const MAX_SIZE = Number(document.documentElement.dataset.maxSize);
const UPLOADS_AT_ONCE = 3;
const BUSY_PAUSE_MS = 1000;
const BUSY_PATIENCE_MS = 60_000;
const HEALTH_TIMEOUT_MS = 5000;

/** A failure of the service or of the way to it, and not of one file. */
export class ServiceError extends Error {}

class BusyError extends ServiceError {}

/** The token is kept in memory alone, and is gone with the page. */
export const access = {
  token: '',
  /** @type {(tokenIsWrong: boolean) => void} */
  onRefusal: () => {},
};

/**
 * Checks that the service answers.
 * @returns {Promise<Judges>} those that it has now
 */
export async function checkHealth() {
  const signal = AbortSignal.timeout(HEALTH_TIMEOUT_MS);
  try {
    const response = await fetch('healthz', { signal });
    return await response.json();
  } catch (cause) {
    throw new ServiceError(signal.aborted ? 'the service is not answering' : 'the service has stopped or cannot be reached', { cause });
  }
}

/** @returns {Promise<Model[]>} */
export async function describeModels() {
  const answer = await request('v1/model');
  return JSON.parse(answer.responseText).models ?? [];
}

/**
 * @param {Upload} upload
 * @returns {Promise<{result: Result, lists: string}>}
 */
export async function scan(upload) {
  const answer = await send(`v1/scan?${new URLSearchParams({ name: upload.name })}`, upload, false);
  return { result: JSON.parse(answer.responseText), lists: answer.getResponseHeader('Malgrain-Lists') ?? '' };
}

/**
 * Sends the file again, as the service keeps nothing.
 * @param {Upload} upload
 * @param {Result} result that of the file, or of a member of it
 * @returns {Promise<string>} a page of HTML
 */
export async function explain(upload, { path, sha256 }) {
  const answer = await send(`v1/explain?${new URLSearchParams({ name: upload.name, member: path, sha256 })}`, upload, true);
  return answer.responseText;
}

/** @type {{size: number, urgent: boolean, start: (value?: unknown) => void}[]} */
const waiting = [];
const inFlight = { uploads: 0, bytes: 0 };

/** Starts the uploads that fit. The service has room for MAX_SIZE bytes of them and for their results. */
function admit() {
  for (let next; (next = waiting[0]); waiting.shift()) {
    if (inFlight.bytes + next.size > MAX_SIZE || (inFlight.uploads >= UPLOADS_AT_ONCE && !next.urgent)) return;
    inFlight.uploads++;
    inFlight.bytes += next.size;
    next.start();
  }
}

/**
 * Waits for the upload's turn, and then for the service if others keep it busy.
 * @param {string} url
 * @param {Upload} upload
 * @param {boolean} urgent whether it goes ahead of the others
 * @returns {Promise<XMLHttpRequest>}
 */
async function send(url, upload, urgent) {
  const { size } = upload.file;
  if (size > MAX_SIZE) throw new Error(`it is larger than this service's limit of ${formatSize(MAX_SIZE)}`);
  upload.onProgress({ stage: 'waiting', note: '' });
  await new Promise((start) => {
    waiting[urgent ? 'unshift' : 'push']({ size, urgent, start });
    admit();
  });
  const deadline = Date.now() + BUSY_PATIENCE_MS;
  try {
    for (;;) {
      upload.signal.throwIfAborted();
      try {
        return await request(url, upload);
      } catch (error) {
        if (!(error instanceof BusyError) || Date.now() > deadline) throw error;
      }
      upload.onProgress({ stage: 'waiting', note: 'the service is busy' });
      await new Promise((resume) => setTimeout(resume, BUSY_PAUSE_MS));
    }
  } finally {
    inFlight.uploads--;
    inFlight.bytes -= size;
    admit();
  }
}

/**
 * Uses XMLHttpRequest because fetch does not report an upload's progress.
 * @param {string} url
 * @param {Upload} [upload]
 * @returns {Promise<XMLHttpRequest>}
 */
async function request(url, upload) {
  const { token } = access;
  const xhr = new XMLHttpRequest();
  const abort = () => xhr.abort();
  xhr.open(upload ? 'POST' : 'GET', url);
  if (token) xhr.setRequestHeader('Authorization', `Bearer ${token}`);
  if (upload) {
    xhr.setRequestHeader('Content-Type', 'application/octet-stream');
    for (const password of upload.passwords) xhr.setRequestHeader('Archive-Password', encodeURIComponent(password));
    xhr.upload.onprogress = ({ loaded, total }) =>
      upload.onProgress(loaded < total ? { stage: 'sending', note: `${Math.floor((100 * loaded) / total)}% sent` } : { stage: 'scanning', note: '' });
    upload.signal.addEventListener('abort', abort);
  }
  await new Promise((resolve) => {
    xhr.onloadend = resolve;
    xhr.send(upload?.file);
  });
  upload?.signal.removeEventListener('abort', abort);
  upload?.signal.throwIfAborted();

  switch (xhr.status) {
    case 200:
      return xhr;
    case 0: // the browser does not say why
      await checkHealth();
      throw new Error(`the connection broke${upload ? ', or the file has changed since it was chosen' : ''}`);
    case 401:
      if (token === access.token) access.onRefusal(token !== '');
      throw new ServiceError('the service needs its token');
    case 408:
      throw new ServiceError('the upload stalled');
    case 503:
      throw new BusyError('the service is too busy');
  }
  if (xhr.getResponseHeader('Content-Type')?.includes('json')) throw new Error(JSON.parse(xhr.responseText).detail);
  throw new ServiceError(`the service answered ${xhr.status} ${xhr.statusText}`);
}
