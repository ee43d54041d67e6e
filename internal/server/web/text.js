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
 * Rounds a score down as the reasons do, and near 1 keeps enough digits to tell it from a threshold.
 * @param {number} score
 * @returns {string}
 */
export function formatScore(score) {
  const mostDigits = 6;
  const roundingSlack = 1e-9;
  let digits = 2;
  while (digits < mostDigits && score >= 1 - 10 ** -digits) digits++;
  const scale = 10 ** digits;
  return (Math.min(Math.floor(score * scale + roundingSlack), scale - 1) / scale).toFixed(digits);
}

/**
 * @param {unknown} error
 * @returns {string}
 */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Writes each address as in hxxp://example[.]com/, so that no chat or ticket that it is pasted into makes a link of it.
 * @param {string} text
 * @returns {string}
 */
export function defang(text) {
  const addressStart = /([a-z]{2,}:[/\\]{2,}|\\\\|\bwww\.)(:\/\/|[^\s/\\])*/gi;
  return text
    .replace(addressStart, (start) => start.replaceAll('.', '[.]'))
    .replace(/(http|ftp)s?:/gi, (scheme) => scheme.replaceAll('t', 'x').replaceAll('T', 'X'));
}
