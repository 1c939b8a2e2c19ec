// Between Lisp's text and the values of lisp.mjs.
import { LispError } from "./lisp.mjs";

/**
 * @param {string} text
 * @returns {unknown[]} its expressions
 */
export function read(text) {
    /** @type {unknown[][]} */
    const open = [[]];
    for (const [token] of text.replace(/;.*/g, "").matchAll(/[()]|[^\s()]+/g)) {
        const list = open[open.length - 1];
        if (token === "(") {
            open.push([]);
            list.push(open.at(-1));
        } else if (token !== ")") {
            list.push(Number.isNaN(Number(token)) ? token : Number(token));
        } else if (open.pop() && open.length === 0) {
            throw new LispError("a ) closes nothing");
        }
    }
    if (open.length > 1) {
        throw new LispError("a ( is not closed");
    }
    return open[0];
}

/**
 * @param {unknown} value
 * @returns {string}
 */
export function show(value) {
    if (Array.isArray(value)) {
        return `(${value.map(show).join(" ")})`;
    }
    return typeof value === "function" ? "<function>" : String(value);
}
