// Usage: node run_tests.mjs MODULE [TEST]
// Runs each test of a module that was linked with support/check.c, in an instance of its own.
import { readFileSync } from "node:fs";

const [path, onlyName] = process.argv.slice(2);
const module = new WebAssembly.Module(readFileSync(path));

// What a test throws on purpose, through any number of its frames.
class Thrown extends Error {}

class TestRun {
    constructor() {
        this.exports = new WebAssembly.Instance(module, { runner: this.imports() }).exports;
    }

    bytes(address, length) {
        return Buffer.from(this.exports.memory.buffer, Number(address), length);
    }

    text(address) {
        let length = 0;
        while (this.bytes(Number(address) + length, 1)[0] !== 0) {
            length++;
        }
        return this.bytes(address, length).toString();
    }

    format(format, list) {
        const pointerSize = typeof list === "bigint" ? 8 : 4;
        let next = Number(list);
        return this.text(format).replace(/%(s|p|ju)/g, (conversion) => {
            const size = conversion === "%ju" ? 8 : pointerSize;
            next = Math.ceil(next / size) * size + size;
            const bytes = this.bytes(next - size, size);
            const value = size === 8 ? bytes.readBigUInt64LE() : bytes.readUInt32LE();
            return conversion === "%s" ? this.text(value) : String(value);
        });
    }

    // The first page of linear memory lies below the data, and is free for this.
    getenv(name) {
        const value = process.env[this.text(name)];
        const address = value === undefined ? 0 : 512;
        if (value !== undefined) {
            this.bytes(address, 512).write(`${value}\0`);
        }
        return typeof name === "bigint" ? BigInt(address) : address;
    }

    imports() {
        return {
            begin: (name, iteration, expectsTrap) => {
                this.name = `${this.text(name)}:${iteration}`;
                this.expectsTrap = Boolean(expectsTrap);
                if (onlyName !== undefined && this.text(name) !== onlyName) {
                    this.name = undefined;
                    throw new Thrown();
                }
            },
            fail: (file, line, format, list) => {
                throw new Error(`${this.text(file)}:${line}: ${this.format(format, list)}`);
            },
            getenv: (name) => this.getenv(name),
            strtoull: (text) => BigInt(this.text(text)),
            throw: () => {
                throw new Thrown();
            },
            throws: (callback) => {
                try {
                    this.exports.call_back(callback);
                    return false;
                } catch (error) {
                    if (error instanceof Thrown) {
                        return true;
                    }
                    throw error;
                }
            },
        };
    }

    // Returns what went wrong, if anything did.
    run(number) {
        try {
            this.exports.run_test(number);
            return this.expectsTrap ? "did not trap" : undefined;
        } catch (error) {
            const isTrap = error instanceof WebAssembly.RuntimeError;
            return this.expectsTrap && isTrap && error.message === "unreachable"
                ? undefined
                : error.stack;
        }
    }
}

let passed = 0;
let failed = 0;
const count = new TestRun().exports.run_test(-1);
for (let number = 0; number < count; number++) {
    const test = new TestRun();
    const start = performance.now();
    const failure = test.run(number);
    if (test.name !== undefined) {
        const time = `${Math.round(performance.now() - start)} ms`;
        console.log(failure ? `FAIL ${test.name}\n${failure}` : `ok ${test.name}, ${time}`);
        failed += failure ? 1 : 0;
        passed += failure ? 0 : 1;
    }
}
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = passed > 0 && failed === 0 ? 0 : 1;
