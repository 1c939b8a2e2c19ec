// Usage: node main.mjs MODULE PROGRAM
import { readFileSync } from "node:fs";

import { Lisp } from "./lisp.mjs";
import { read, show } from "./syntax.mjs";

const [modulePath, programPath] = process.argv.slice(2);
try {
    const lisp = new Lisp(new WebAssembly.Module(readFileSync(modulePath)), { limitMib: 16 });
    const print = (/** @type {unknown[]} */ ...values) => console.log(values.map(show).join(" "));
    lisp.evaluate(["define", "print", print]);
    for (const expression of read(readFileSync(programPath, "utf8"))) {
        lisp.evaluate(expression);
    }
} catch (error) {
    console.error(`lisp: ${error instanceof Error ? error.message : error}`);
    process.exitCode = 1;
}
