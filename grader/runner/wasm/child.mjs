// Runs one session in Pyodide: `child.mjs serve`. Its pipe is standard input and output.
//
// Starting Python and importing numpy takes seconds, so `boot` and `import` each write an image of
// the memory once. An image does not hold what a dynamic library needs on the JavaScript side. So
// `serve` starts from the first, loads the libraries just as `import` did, and then takes the second.
import { loadPyodide } from "./pyodide.mjs";

const [mode, scratchMegabytes, plots] = Deno.args;
const read = name => Deno.readFileSync(new URL(name, import.meta.url));
const write = data => {
  for (let done = 0; done < data.length; ) done += Deno.stdout.writeSync(data.subarray(done));
  return data.length;
};
const pyodide = await loadPyodide({
  jsglobals: Object.create(null),
  env: { HOME: "/tmp", PYTHONHASHSEED: "0", PYTHONDONTWRITEBYTECODE: "1" },
  stdin: () => null,
  stdout: () => {},
  stderr: mode === "serve" ? () => {} : console.error,
  ...(mode === "boot" ? { _makeSnapshot: true } : { _loadSnapshot: read("boot.image") }),
});
if (mode === "boot") {
  write(pyodide.makeMemorySnapshot());
  Deno.exit();
}

const { FS, _module: module } = pyodide;
const { files, libraries } = JSON.parse(new TextDecoder().decode(read("files.json")));
const packed = read("files.bin");
for (const [path, start, end] of files) {
  FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
  FS.writeFile(path, packed.subarray(start, end), { canOwn: true });
}
for (const library of libraries) await pyodide._api.loadDynlib(library);
if (mode === "import") {
  pyodide.runPython("from grader.runner.child import in_wasm; in_wasm.prepare()");
  write(module.HEAPU8);
  Deno.exit();
}
const image = Deno.openSync(new URL("import.image", import.meta.url));
const size = image.statSync().size;
if (size > module.HEAPU8.length) module._malloc(size - module._sbrk(0)); // makes the memory grow
for (let done = 0; done < size; ) done += image.readSync(module.HEAPU8.subarray(done, size));
image.close();

function device(path, number, operations) {
  FS.registerDevice(FS.makedev(70, number), operations);
  FS.mkdev(path, FS.makedev(70, number));
}
const bytes = (heap, start, length) => new Uint8Array(heap.buffer, start, length);
device("/dev/channel", 0, {
  read: (_, heap, start, length) => Deno.stdin.readSync(bytes(heap, start, length)) ?? 0,
  write: (_, heap, start, length) => write(bytes(heap, start, length)),
});
// Pyodide's own sleep spins, which would count as computing.
device("/dev/sleep", 1, {
  write(_, heap, start, length) {
    const seconds = Number(new TextDecoder().decode(bytes(heap, start, length)));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000 * seconds);
    return length;
  },
});
// Files live in memory here, so the watchdog sees them as that. This only names the right limit.
const writeFile = FS.write;
let room = Number(scratchMegabytes) * 2 ** 20;
FS.write = (stream, heap, start, length, ...rest) => {
  if (FS.isFile(stream.node.mode) && (room -= length) < 0) Deno.exit(28);
  return writeFile(stream, heap, start, length, ...rest);
};
pyodide.runPython(`in_wasm.serve(plots=${plots ? "True" : "False"})`);
Deno.exit();
