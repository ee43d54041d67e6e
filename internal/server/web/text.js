// Puts values into words.

/**
 * Spells out control characters and direction overrides, by which a name could pass for another. The escapes are JSON's.
 * @param {string} text
 * @returns {string}
 */
export function visible(text) {
  return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (character) =>
    character.split('').map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`).join(''));
}

/**
 * @param {number} n
 * @param {string} noun
 * @param {string} [plural]
 * @returns {string}
 */
export function count(n, noun, plural = `${noun}s`) {
  return `${n.toLocaleString('en')} ${n === 1 ? noun : plural}`;
}

/**
 * @param {number} bytes
 * @returns {string}
 */
export function formatSize(bytes) {
  const power = Math.min(Math.floor(Math.log2(bytes) / 10), 3);
  return power > 0 ? `${Number((bytes / 1024 ** power).toFixed(1))} ${' KMG'[power]}iB` : count(bytes, 'byte');
}

/**
 * @param {unknown} error
 * @returns {string}
 */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
