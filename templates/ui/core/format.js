// Values as words.

// A terminal's colours and cursor moves, which hold no text.
// eslint-disable-next-line no-control-regex
const SEQUENCES = /\x1b\[[0-?]*[ -/]*[@-~]/g;
// Controls other than tabs and line ends, and what is invisible or turns the direction of text.
const INVISIBLE = /(?![\t\n])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;
// These only shape the emoji before them.
const EMOJI_JOINERS = /(?<=\p{Extended_Pictographic})[\ufe0f\u200d]{1,2}/gu;

/**
 * For what must be read just as it is, such as a file's name or lines.
 * @type {(text: string) => string}
 */
export const spellOut = (text) => text.replace(INVISIBLE, (found) => `\\u{${found.codePointAt(0)?.toString(16)}}`);

/**
 * For a program's output, which was meant for a terminal. What it would have drawn over stays to be read.
 * @type {(line: string) => string}
 */
export const plainLine = (line) => spellOut(line.replace(SEQUENCES, "").replace(EMOJI_JOINERS, "").split("\r").filter(Boolean).join("\n"));

/** @type {(count: number) => string} */
export function bytes(count) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(count, 1)) / 10), units.length - 1);
  const scaled = count / 1024 ** power;
  return `${Number(scaled.toFixed(scaled < 10 && power ? 1 : 0))} ${units[power]}`;
}

/** @type {(cores: number) => string} */
export const percent = (cores) => `${Math.round(cores * 100)}%`;

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

const TIME_OF_DAY = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const DAY_AND_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });

/**
 * The day is left out if it is today.
 * @type {(time: number | string | null | undefined) => string}
 */
export function moment(time) {
  const date = new Date(time || NaN);
  if (Number.isNaN(date.getTime())) return "";
  return (date.toDateString() === new Date().toDateString() ? TIME_OF_DAY : DAY_AND_TIME).format(date);
}

/** @type {(host: string, port: number) => string} */
export function endpoint(host, port) {
  if (!port) return spellOut(host);
  return spellOut(host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`);
}

/** @type {(words: string[] | null) => string} */
export function commandLine(words) {
  const quoted = (words ?? []).map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`));
  return spellOut(quoted.join(" "));
}

/** @type {(filter: string, ...texts: string[]) => boolean} */
export const matches = (filter, ...texts) => texts.some((text) => text.toLowerCase().includes(filter.toLowerCase()));
