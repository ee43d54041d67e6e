// Watches the service: whether it answers, whether it wants a token, and which models it has.

import { byId, make, say } from './dom.js';
import { access, checkHealth, describeModels } from './service.js';
import { count, messageOf } from './text.js';

/** @import { Judges, Model } from './service.js' */

const CHECK_EVERY_MS = 2000;
const FAMILIES_SHOWN = 8;
const tokenForm = byId('token-form', HTMLFormElement);
const token = byId('token', HTMLInputElement);

/**
 * @param {Model} model
 * @returns {HTMLElement}
 */
function describe({ file, hash, families }) {
  const title = `Model ${file} (${hash.slice(0, 12)}) names `;
  if (families.length === 0) return make('div', `${title}no family.`);
  const text = `${title}${count(families.length, 'family', 'families')}: ${families.slice(0, FAMILIES_SHOWN).join(', ')}`;
  if (families.length <= FAMILIES_SHOWN) return make('div', `${text}.`);
  const details = make('details');
  details.append(make('summary', `${text}…`), make('div', `…${families.slice(FAMILIES_SHOWN).join(', ')}.`));
  return details;
}

export class Connection {
  /**
   * Those that the service has now, once that is known.
   * @type {Judges|undefined}
   */
  judges;
  /** Why the service cannot be used, if it cannot. */
  trouble = '';
  /**
   * The hashes of the models that the page's head describes.
   * @type {string|undefined}
   */
  #described;
  #onChange;

  /**
   * @param {() => void} onChange
   * @param {() => void} onToken is called once a token is accepted
   */
  constructor(onChange, onToken) {
    this.#onChange = onChange;
    access.onRefusal = (tokenIsWrong) => {
      say('token-help', tokenIsWrong ? 'That is not the token.' : 'This service needs the token that it was started with. Type it and press Enter.', tokenIsWrong);
      if (tokenForm.hidden) {
        tokenForm.hidden = false;
        token.focus();
      }
    };
    tokenForm.onsubmit = async (event) => {
      event.preventDefault();
      access.token = token.value.trim();
      if (await this.check(true)) {
        tokenForm.hidden = true;
        onToken();
      }
    };
    this.#watch();
  }

  async #showModels() {
    const models = await describeModels();
    this.#described = models.map((model) => model.hash).join('+');
    const lines = models.length > 0 ? models.map(describe) : ['No model is loaded, so files are judged by their structure and by lists alone.'];
    byId('models', HTMLElement).replaceChildren(...lines);
  }

  async #watch() {
    await this.check();
    setTimeout(() => this.#watch(), CHECK_EVERY_MS);
  }

  /**
   * @param {boolean} [hasNewToken]
   * @returns {Promise<boolean>} whether all is well
   */
  async check(hasNewToken = false) {
    const before = JSON.stringify([this.judges, this.trouble]);
    try {
      const judges = await checkHealth();
      const hasNewModels = judges.model !== this.#described;
      this.judges = judges;
      if (hasNewToken || (hasNewModels && tokenForm.hidden)) await this.#showModels();
      this.trouble = hasNewToken || tokenForm.hidden ? '' : 'the service needs its token';
    } catch (error) {
      this.trouble = messageOf(error);
    }
    for (const id of ['trouble', 'view-trouble']) say(id, this.trouble && `Not connected: ${this.trouble}.`, true);
    if (before !== JSON.stringify([this.judges, this.trouble])) this.#onChange();
    return this.trouble === '';
  }
}
