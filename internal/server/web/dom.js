// Finds, makes and fills the page's elements.

import { visible } from './text.js';

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${id}`);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} [text]
 * @param {string} [className]
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, text = '', className = '') {
  return Object.assign(document.createElement(tag), { textContent: visible(text), className });
}

/**
 * @param {string} id
 * @param {string} text
 * @param {boolean} [isProblem]
 */
export function say(id, text, isProblem = false) {
  const element = byId(id, HTMLElement);
  if (element.textContent !== visible(text)) element.textContent = visible(text); // or a screen reader repeats it
  element.classList.toggle('problem', isProblem);
}
