// Watches the service: whether it answers, whether it wants a token, and which models it has.

import { byId, make, say } from './dom.js';
import { access, checkHealth, describeModels } from './service.js';
import { count, messageOf } from './text.js';

/** @import { Model } from './service.js' */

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
  /** The `model` of the results that the service gives now. It is empty until that is known. */
  model = '';
  /** Why the service cannot be used, if it cannot. */
  trouble = '';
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

  async #watch() {
    await this.check();
    setTimeout(() => this.#watch(), CHECK_EVERY_MS);
  }

  /**
   * @param {boolean} [hasNewToken]
   * @returns {Promise<boolean>} whether all is well
   */
  async check(hasNewToken = false) {
    const before = [this.model, this.trouble].join();
    try {
      const serving = await checkHealth();
      if (hasNewToken || (serving !== this.model && tokenForm.hidden)) {
        const models = await describeModels();
        this.model = models.map((model) => model.hash).join('+');
        byId('models', HTMLElement).replaceChildren(...models.map(describe));
      }
      this.trouble = hasNewToken || tokenForm.hidden ? '' : 'the service needs its token';
    } catch (error) {
      this.trouble = messageOf(error);
    }
    for (const id of ['trouble', 'view-trouble']) say(id, this.trouble && `Not connected: ${this.trouble}.`, true);
    if (before !== [this.model, this.trouble].join()) this.#onChange();
    return this.trouble === '';
  }
}
