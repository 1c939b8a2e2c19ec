// Usage: node test_lisp.mjs MODULE
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";

import { Lisp } from "../lisp.mjs";
import { read, show } from "../syntax.mjs";

const path = process.argv[2];
const module = new WebAssembly.Module(readFileSync(path));

const LIBRARY = `
    (define range (lambda (n list) (if (< 0 n) (range (- n 1) (cons n list)) list)))
    (define map (lambda (f list) (if list (cons (f (first list)) (map f (rest list))) ())))
    (define adder (lambda (n) (lambda (m) (+ n m))))`;

function run(lisp, text) {
    return read(text)
        .map((expression) => lisp.evaluate(expression))
        .at(-1);
}

// Before every allocation it collects, verifies, and moves each object that no frame names.
function stressed() {
    const lisp = new Lisp(module, { stress: true, compacts: true });
    run(lisp, LIBRARY);
    return lisp;
}

test("the sample prints its results", () => {
    const example = `${import.meta.dirname}/..`;
    const output = execFileSync(process.execPath, [
        `${example}/main.mjs`,
        path,
        `${example}/sample.lisp`,
    ]);
    assert.equal(String(output), "(1 2 3 4 5)\nsum 5000050000\nout-of-memory\nsum 500500\n");
});

test("closures, lists and operators", () => {
    const lisp = stressed();
    assert.equal(show(run(lisp, "(map (adder 10) (range 4 ()))")), "(11 12 13 14)");
    assert.equal(show(run(lisp, "(cons (* (+ 1 2) (- 9 2)) (+ 1 1))")), "(21 . 2)");
    run(lisp, "(define fib (lambda (n) (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2))))))");
    assert.equal(run(lisp, "(fib 10)"), 55);
});

test("each mistake has its message", () => {
    const lisp = stressed();
    for (const [text, message] of [
        ["(+ 1 nothing)", "undefined symbol nothing"],
        ["(+ 1 ())", "not a number"],
        ["(first 1)", "not a pair"],
        ["(define 1 2)", "not a symbol"],
        ["(1 2)", "not a function"],
        ["(adder)", "wrong number of arguments"],
        ["(if 1)", "wrong number of arguments"],
        ["(", "a ( is not closed"],
        [")", "a ) closes nothing"],
    ]) {
        assert.throws(() => run(lisp, text), { message });
    }
});

test("an error leaves nothing behind, however often it is caught", () => {
    const lisp = new Lisp(module);
    run(lisp, `${LIBRARY} (define endless (lambda (n) (cons (range 5 ()) (endless n))))`);
    run(lisp, "(define retry (lambda (n) (if (< 0 n) (retry (try (first n) (- n 1))) n)))");
    const before = lisp.collect();
    assert.throws(() => run(lisp, "(endless 1)"), { message: "recursion is too deep" });
    assert.equal(run(lisp, "(retry 20000)"), 0);
    assert.equal(lisp.collect(), before);
});

test("a handle keeps a closure until JavaScript lets go", async () => {
    const lisp = stressed();
    const before = lisp.collect();
    const addFive = run(lisp, "(adder 5)");
    assert.ok(lisp.collect() > before);
    assert.equal(addFive(2), 7);
    lisp.release(addFive);
    assert.equal(lisp.collect(), before);
    assert.throws(() => addFive(2), { message: "the closure has been released" });

    assert.equal(run(lisp, "(adder 6)")(2), 8);
    for (let round = 0; round < 100 && lisp.collect() > before; round++) {
        await setImmediate();
        globalThis.gc();
    }
    assert.equal(lisp.collect(), before);
});

test("a callback may collect, evaluate and throw", () => {
    const lisp = stressed();
    const twice = (closure, value) => {
        lisp.collect();
        assert.ok(value < 3);
        return closure(closure(value));
    };
    lisp.evaluate(["define", "twice", twice]);
    const program = "(map (lambda (n) (try (twice (adder n) n) (quote threw))) (range 3 ()))";
    assert.deepEqual(run(lisp, program), [3, 6, "threw"]);
});

test("a finalizer lets go of a JavaScript function", () => {
    const lisp = stressed();
    lisp.evaluate(["define", "kept", () => 1]);
    assert.equal(lisp.evaluate([() => 2]), 2);
    lisp.collect();
    assert.equal(lisp.foreignCount, 1);
    assert.equal(run(lisp, "(kept)"), 1);
});
