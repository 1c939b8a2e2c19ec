// The interpreter as a JavaScript class. Numbers, strings, arrays and functions stand for its
// numbers, symbols, lists and functions. It serves wasm32 and wasm64 alike.

/** @typedef {number | bigint} Handle */
/** @typedef {number | string | Function | unknown[]} Value */

// As in lisp.h.
const [NIL, NUMBER, SYMBOL, PAIR, CLOSURE, FOREIGN] = [0, 1, 2, 3, 4, 5];
const KEYWORDS = "quote if define lambda try + - * < cons first rest".split(" ");
const FAILURES = [
    "out of memory",
    "recursion is too deep",
    "undefined symbol",
    "not a number",
    "not a symbol",
    "not a pair",
    "not a function",
    "wrong number of arguments",
];

/** What `try` catches. */
export class LispError extends Error {}

/**
 * @typedef {object} Exports
 * @property {WebAssembly.Global} __stack_pointer
 * @property {(limitMib: number, stress: boolean, compacts: boolean) => boolean} start
 * @property {() => number} collect
 * @property {() => Handle} makeNil
 * @property {(kind: number, value: number) => Handle} makeAtom
 * @property {(first: Handle, rest: Handle) => Handle} makePair
 * @property {(handle: Handle) => Handle} copy
 * @property {(handle: Handle) => void} free
 * @property {(handle: Handle) => number} kind
 * @property {(handle: Handle) => number} atom
 * @property {(list: Handle) => Handle} pop
 * @property {(expression: Handle) => boolean} tryToEvaluate
 * @property {(frame: Handle) => void} evaluateFrame
 */

/** @param {Handle} handle */
function checked(handle) {
    if (!handle) {
        throw new LispError(FAILURES[0]);
    }
    return handle;
}

export class Lisp {
    /** @type {Exports} */
    #module;
    /** @type {string[]} by id */
    #names = [];
    /** @type {Map<string, Handle>} */
    #symbols = new Map();
    /** @type {Map<number, Function>} by id, until Rigel finalizes the object that has it */
    #foreigners = new Map();
    #nextForeigner = 0;
    /** @type {WeakMap<Function, Handle>} until JavaScript collects the function, or it is released */
    #closures = new WeakMap();
    /** @type {FinalizationRegistry<Handle>} */
    #registry = new FinalizationRegistry((handle) => this.#module.free(handle));
    /** @type {unknown} */
    #lastError;

    /**
     * @param {WebAssembly.Module} module
     * @param {{limitMib?: number, stress?: boolean, compacts?: boolean}} options
     */
    constructor(module, { limitMib = 0, stress = false, compacts = false } = {}) {
        const { exports } = new WebAssembly.Instance(module, { lisp: this.#imports() });
        this.#module = /** @type {Exports} */ (/** @type {unknown} */ (exports));
        if (!this.#module.start(limitMib, stress, compacts)) {
            throw new LispError(FAILURES[0]);
        }
        KEYWORDS.forEach((name) => this.#symbol(name));
    }

    /** @param {unknown} expression */
    evaluate(expression) {
        const handle = this.#toLisp(expression);
        if (!this.#module.tryToEvaluate(handle)) {
            this.#module.free(handle);
            throw this.#lastError;
        }
        return this.#fromLisp(handle);
    }

    /** Collects fully, and returns the bytes that are still in use. */
    collect() {
        return this.#module.collect();
    }

    /**
     * Lets go of a closure without waiting for JavaScript's collector.
     * @param {Function} closure
     */
    release(closure) {
        const handle = this.#closures.get(closure);
        if (handle !== undefined) {
            this.#closures.delete(closure);
            this.#registry.unregister(closure);
            this.#module.free(handle);
        }
    }

    /** How many JavaScript functions the interpreter holds. */
    get foreignCount() {
        return this.#foreigners.size;
    }

    #imports() {
        return {
            /** @type {(cause: number, id: number) => never} */
            fail: (cause, id) => {
                const name = FAILURES[cause] === "undefined symbol" ? ` ${this.#names[id]}` : "";
                throw new LispError(FAILURES[cause] + name);
            },
            attempt: (/** @type {Handle} */ frame) => this.#attempt(frame),
            /** @type {(id: number, list: Handle) => Handle} */
            callForeign: (id, list) => {
                const values = /** @type {Value[]} */ (this.#fromLisp(list));
                return this.#toLisp(this.#foreigners.get(id)?.(...values) ?? []);
            },
            dropForeign: (/** @type {number} */ id) => this.#foreigners.delete(id),
        };
    }

    /** @param {Handle} frame */
    #attempt(frame) {
        // An exception also skips the code that would restore C's stack pointer.
        const stackPointer = this.#module.__stack_pointer.value;
        try {
            this.#module.evaluateFrame(frame);
            return true;
        } catch (error) {
            if (error instanceof WebAssembly.RuntimeError) {
                throw error;
            }
            this.#module.__stack_pointer.value = stackPointer;
            this.#lastError = error;
            return false;
        }
    }

    /** @param {string} name */
    #symbol(name) {
        let handle = this.#symbols.get(name);
        if (handle === undefined) {
            handle = checked(this.#module.makeAtom(SYMBOL, this.#names.length));
            this.#names.push(name);
            this.#symbols.set(name, handle);
        }
        return handle;
    }

    /**
     * @param {unknown} value
     * @returns {Handle} which the caller frees
     */
    #toLisp(value) {
        if (typeof value === "number") {
            return checked(this.#module.makeAtom(NUMBER, value));
        }
        if (typeof value === "string") {
            return checked(this.#module.copy(this.#symbol(value)));
        }
        if (typeof value === "function") {
            return this.#functionToLisp(value);
        }
        if (Array.isArray(value)) {
            return this.#listToLisp(value);
        }
        throw new LispError(`${typeof value} has no Lisp form`);
    }

    /** @param {Function} value */
    #functionToLisp(value) {
        const closure = this.#closures.get(value);
        if (closure !== undefined) {
            return checked(this.#module.copy(closure));
        }
        const id = this.#nextForeigner++;
        const handle = checked(this.#module.makeAtom(FOREIGN, id));
        this.#foreigners.set(id, value);
        return handle;
    }

    /** @param {unknown[]} values */
    #listToLisp(values) {
        let list = checked(this.#module.makeNil());
        for (const value of values.toReversed()) {
            using rest = this.#owned(list);
            using first = this.#owned(this.#toLisp(value));
            list = checked(this.#module.makePair(first.handle, rest.handle));
        }
        return list;
    }

    /** @param {Handle} handle */
    #owned(handle) {
        return { handle, [Symbol.dispose]: () => this.#module.free(handle) };
    }

    /**
     * @param {Handle} handle which this frees
     * @returns {Value}
     */
    #fromLisp(handle) {
        using owned = this.#owned(handle);
        switch (this.#module.kind(owned.handle)) {
            case NUMBER:
                return this.#module.atom(handle);
            case SYMBOL:
                return this.#names[this.#module.atom(handle)];
            case FOREIGN:
                return /** @type {Function} */ (this.#foreigners.get(this.#module.atom(handle)));
            case CLOSURE:
                return this.#closureFromLisp(checked(this.#module.copy(handle)));
            default:
                return this.#listFromLisp(handle);
        }
    }

    /** @param {Handle} handle */
    #listFromLisp(handle) {
        const values = [];
        while (this.#module.kind(handle) === PAIR) {
            values.push(this.#fromLisp(checked(this.#module.pop(handle))));
        }
        if (this.#module.kind(handle) !== NIL) {
            values.push(".", this.#fromLisp(checked(this.#module.copy(handle))));
        }
        return values;
    }

    /** @param {Handle} handle */
    #closureFromLisp(handle) {
        /** @type {(...values: unknown[]) => Value} */
        const closure = (...values) => {
            if (!this.#closures.has(closure)) {
                throw new LispError("the closure has been released");
            }
            return this.evaluate([closure, ...values.map((value) => ["quote", value])]);
        };
        this.#closures.set(closure, handle);
        this.#registry.register(closure, handle, closure);
        return closure;
    }
}
