// The workloads of bench/collect/workloads.h, with the same checksums. Numbers of 64 bits are
// kept in halves, because BigInt would allocate.

const HALF = 2 ** 32;

/**
 * The high half of the product of two unsigned 32-bit numbers. The rounding error of the double
 * is far below HALF.
 * @param {number} first
 * @param {number} second
 */
function multiplyHigh(first, second) {
    return Math.round((first * second - (Math.imul(first, second) >>> 0)) / HALF);
}

const [MULTIPLIER_HIGH, MULTIPLIER_LOW] = [0x5851f42d, 0x4c957f2d];
const [INCREMENT_HIGH, INCREMENT_LOW] = [0x14057b7e, 0xf767814f];
const state = Uint32Array.of(1, 0);

/** @param {number} limit below 2 ** 21 */
function randomBelow(limit) {
    const low = state[0];
    const sum = (Math.imul(low, MULTIPLIER_LOW) >>> 0) + INCREMENT_LOW;
    const crossed = Math.imul(low, MULTIPLIER_HIGH) + Math.imul(state[1], MULTIPLIER_LOW);
    state[0] = sum;
    state[1] = multiplyHigh(low, MULTIPLIER_LOW) + crossed + INCREMENT_HIGH + Number(sum >= HALF);
    return Math.floor((state[1] * limit) / HALF);
}

const LONGEST_STRING = 40;
const codesByLength = Array.from({ length: LONGEST_STRING + 1 }, (_, length) =>
    Array.from({ length }, () => 0),
);

/**
 * A flat string, which V8 makes in one allocation.
 * @param {number} length
 * @param {number} first the code of its first character; the last is its length
 */
function newString(length, first) {
    const codes = codesByLength[length];
    codes[0] = first;
    codes[length - 1] = length;
    return String.fromCharCode.apply(null, codes);
}

// --- Trees

/** @typedef {{left: Tree | null, right: Tree | null}} Tree */

/**
 * @param {Tree | null} left
 * @param {Tree | null} right
 */
function wideTree(left, right) {
    return { left, right, first: 0, second: 0 };
}

/** @type {(depth: number) => Tree} */
function bottomUp(depth) {
    return depth === 0
        ? { left: null, right: null }
        : { left: bottomUp(depth - 1), right: bottomUp(depth - 1) };
}

/** @type {(depth: number) => Tree} */
function wideBottomUp(depth) {
    return depth === 0
        ? wideTree(null, null)
        : wideTree(wideBottomUp(depth - 1), wideBottomUp(depth - 1));
}

// So that the compiler cannot leave the dead strings out.
const latest = { string: "" };

/** @type {(depth: number) => Tree} */
function bottomUpAmongStrings(depth) {
    latest.string = newString(1 + randomBelow(LONGEST_STRING), 0);
    return depth === 0
        ? { left: null, right: null }
        : { left: bottomUpAmongStrings(depth - 1), right: bottomUpAmongStrings(depth - 1) };
}

/**
 * @param {Tree} parent
 * @param {number} depth
 */
function fillTopDown(parent, depth) {
    if (depth > 0) {
        parent.left = wideTree(null, null);
        parent.right = wideTree(null, null);
        fillTopDown(parent.left, depth - 1);
        fillTopDown(parent.right, depth - 1);
    }
    return parent;
}

/** @type {(root: Tree) => number} */
function countNodes(root) {
    return root.left === null
        ? 1
        : 1 + countNodes(root.left) + countNodes(/** @type {Tree} */ (root.right));
}

/**
 * @param {(depth: number) => Tree} build
 * @param {number} deepest
 */
function manyTrees(build, deepest) {
    const shallowest = 4;
    const kept = build(deepest);
    let sum = 0;
    for (let depth = shallowest; depth <= deepest; depth += 2) {
        for (let count = 1 << (deepest - depth + shallowest); count > 0; count--) {
            sum += countNodes(build(depth));
        }
    }
    return sum + countNodes(kept);
}

function gcbench() {
    const stretchDepth = 18;
    const deepest = 16;
    let sum = countNodes(wideBottomUp(stretchDepth));
    const kept = fillTopDown(wideTree(null, null), deepest);
    const array = new Float64Array(500000);
    for (let index = 0; index < array.length / 2; index++) {
        array[index] = index;
    }
    for (let depth = 4; depth <= deepest; depth += 2) {
        const count = Math.floor((2 * ((2 << stretchDepth) - 1)) / ((2 << depth) - 1));
        for (let done = 0; done < count; done++) {
            sum += Number(fillTopDown(wideTree(null, null), depth).left !== null);
        }
        for (let done = 0; done < count; done++) {
            sum += Number(wideBottomUp(depth).left !== null);
        }
    }
    return BigInt(sum + countNodes(kept) + array[1000]);
}

// --- Entries with strings

/** @param {number} key */
function newEntry(key) {
    return { name: newString(8 + randomBelow(16), key & 0xffff), other: null, key };
}

/** @param {ReturnType<typeof newEntry>[]} table */
function sumEntries(table) {
    let low = 0;
    let high = 0;
    for (const { name, key } of table) {
        const sum = low * 31 + key + name.charCodeAt(0) + name.charCodeAt(name.length - 1);
        high = (high * 31 + Math.floor(sum / HALF)) >>> 0;
        low = sum >>> 0;
    }
    return BigInt(high) * BigInt(HALF) + BigInt(low);
}

/**
 * Fills a table, then makes `more` entries, of which every eighth replaces one.
 * @param {number} kept
 * @param {number} more
 * @param {boolean} atRandom
 */
function replaceEntries(kept, more, atRandom) {
    const table = new Array(kept);
    for (let index = 0; index < kept; index++) {
        table[index] = newEntry(index);
    }
    let sum = 0;
    for (let key = 0; key < more; key++) {
        const item = newEntry(key);
        sum += item.name.length;
        if (key % 8 === 0) {
            table[atRandom ? randomBelow(kept) : (key / 8) % kept] = item;
        }
    }
    return BigInt.asUintN(64, BigInt(sum) + sumEntries(table));
}

/** In the order of the C table: trees, gcbench, churn, cache, retain and frag. */
export const workloads = [
    () => BigInt(countNodes(bottomUp(19)) + manyTrees(bottomUp, 18)),
    gcbench,
    () => replaceEntries(2048, 30000 * 512, false),
    () => replaceEntries(1000000, 20000000, true),
    () => replaceEntries(3000000, 0, false),
    () => BigInt(manyTrees(bottomUpAmongStrings, 17)),
];
