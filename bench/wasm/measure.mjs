// Usage: node measure.mjs NUMBER [MODULE]
// Runs one workload, from a build of module.c or else in JavaScript, and prints a JSON line.
import { readFileSync } from "node:fs";

import { workloads } from "./workloads.mjs";

/** @typedef {{checksum: bigint, ms: number, peak_kib: number, paused_ms?: number}} Figures */

// CPU time, which a busy machine disturbs less. It includes V8's helper threads.
function milliseconds() {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1000;
}

/**
 * Memory is the size of linear memory.
 * @param {number} number
 * @param {string} path
 * @returns {Figures}
 */
function measureModule(number, path) {
    let paused = 0;
    const env = {
        pause_starts: () => (paused -= milliseconds()),
        pause_ends: () => (paused += milliseconds()),
    };
    const module = new WebAssembly.Module(readFileSync(path));
    const { run_workload, memory } =
        /** @type {{run_workload: (number: number) => bigint, memory: WebAssembly.Memory}} */ (
            new WebAssembly.Instance(module, { env }).exports
        );
    const start = milliseconds();
    const checksum = BigInt.asUintN(64, run_workload(number));
    const ms = milliseconds() - start;
    return { checksum, ms, peak_kib: memory.buffer.byteLength / 1024, paused_ms: paused };
}

/**
 * Memory is how far the process grows.
 * @param {number} number
 * @returns {Figures}
 */
function measureJavaScript(number) {
    const startKib = process.memoryUsage.rss() / 1024;
    const start = milliseconds();
    const checksum = workloads[number]();
    const ms = milliseconds() - start;
    // Not resourceUsage, whose figure includes the process that started this one.
    const peakKib = Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))?.[1]);
    return { checksum, ms, peak_kib: peakKib - startKib };
}

const [number, path] = process.argv.slice(2);
const { checksum, ...figures } = path
    ? measureModule(Number(number), path)
    : measureJavaScript(Number(number));
console.log(`{"checksum":${checksum},${JSON.stringify(figures).slice(1)}`);
