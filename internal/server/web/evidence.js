// The dialog that shows why a file got its verdict. It has a place in the browser's history, so that Back closes it.

import { byId, say } from './dom.js';
import { save } from './download.js';
import { explain } from './service.js';
import { messageOf } from './text.js';

/** @import { Entry } from './batch.js' */
/** @import { Progress, Result } from './service.js' */

const view = byId('view', HTMLDialogElement);
const frame = byId('frame', HTMLIFrameElement);
const saveButton = byId('save', HTMLButtonElement);
let stop = new AbortController();

/**
 * @param {Entry} entry
 * @param {Result} result that of the entry's file, or of a member of it
 * @param {boolean} isStale whether the models or lists have changed since
 */
export async function showEvidence({ file, name, passwords }, result, isStale) {
  stop.abort();
  const { signal } = (stop = new AbortController());
  frame.hidden = saveButton.hidden = true;
  byId('view-stale', HTMLElement).hidden = !isStale;
  say('view-title', result.path);
  view.showModal();
  if (!history.state) history.pushState('evidence', '');
  /** @param {Progress} progress */
  const onProgress = ({ stage, note }) => {
    const doing = { waiting: 'Waiting to send the file again', sending: 'Sending the file again', scanning: 'Drawing the evidence' }[stage];
    if (!signal.aborted) say('view-status', `${doing}${note && `: ${note}`}…`);
  };
  try {
    if (file instanceof Error) throw file;
    const html = await explain({ file, name, passwords, signal, onProgress }, result);
    const inner = /** @type {Document} */ (frame.contentDocument);
    inner.documentElement.innerHTML = html;
    inner.addEventListener('keydown', closeOnEscape);
    saveButton.onclick = () => save(`${result.path.split('/').at(-1)}.evidence.html`, 'text/html', [html]);
    say('view-status', '');
    frame.hidden = saveButton.hidden = false;
    frame.contentWindow?.scrollTo(0, 0);
  } catch (error) {
    if (!signal.aborted) say('view-status', `The evidence cannot be shown: ${messageOf(error)}.`, true);
  }
}

/**
 * The dialog does not hear keys that are pressed in its frame.
 * @param {KeyboardEvent} event
 */
function closeOnEscape(event) {
  if (event.key === 'Escape') view.close();
}

view.onclose = () => {
  if (view.open) return; // the event comes late, and another row has opened
  stop.abort();
  if (history.state) history.back();
};
window.onpopstate = () => view.close();
history.replaceState(null, ''); // a reload keeps the state, but not the dialog
