// ask-perfetto.js UI-FOLDER TRACE SQL...
//
// Opens a trace in Perfetto's own engine, which is a web worker among the files of its interface,
// and prints the rows of each query.  A query must give one column, of text.
"use strict";
const fs = require("fs");
const path = require("path");
const vm = require("vm");

// From trace_processor.proto.
const RPC = { stream: 1, request: 2, data: 101, query: 103, appended: 201, result: 203 };
const METHOD = { append: 1, finalize: 2, query: 3 };
const RESULT = { error: 2, batch: 3, strings: 5 };

const varint = (n) => (n < 128 ? [n] : [(n % 128) + 128, ...varint(Math.floor(n / 128))]);
const wrap = (field, bytes) =>
  Buffer.concat([Buffer.from([...varint(field * 8 + 2), ...varint(bytes.length)]), bytes]);

// The values of one length-delimited field of each of some messages.
function inner(messages, field) {
  const found = [];
  for (const bytes of messages) {
    let at = 0;
    const next = () => (bytes[at] < 128 ? bytes[at++] : bytes[at++] - 128 + 128 * next());
    while (at < bytes.length) {
      const tag = next();
      const number = next();
      if (tag % 8 !== 2) continue;
      if (tag >> 3 === field) found.push(bytes.subarray(at, at + number));
      at += number;
    }
  }
  return found;
}

// Returns a function that makes one request, and gives the replies.
async function startEngine(folder) {
  const wasm = fs.readFileSync(path.join(folder, "trace_processor.wasm"));
  let replies = [];
  const port = { postMessage: (bytes) => replies.push(Buffer.from(bytes)) };

  Object.assign(globalThis, {
    self: globalThis,
    location: { href: "" },
    importScripts() {},
    XMLHttpRequest: class {
      response = wasm;
      open() {}
      send() {}
    },
  });
  vm.runInThisContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"));
  await new Promise((resolve) => setTimeout(resolve));
  globalThis.onmessage({ data: port });

  return (method, body = Buffer.alloc(0)) => {
    const request = Buffer.concat([Buffer.from([RPC.request * 8, method]), body]);
    replies = [];
    port.onmessage({ data: wrap(RPC.stream, request) });
    return inner([Buffer.concat(replies)], RPC.stream);
  };
}

function check(results) {
  for (const error of inner(results, RESULT.error)) throw new Error(error.toString());
  return results;
}

async function main(folder, trace, ...queries) {
  const ask = await startEngine(folder);

  check(inner(ask(METHOD.append, wrap(RPC.data, fs.readFileSync(trace))), RPC.appended));
  ask(METHOD.finalize);
  for (const sql of queries) {
    const replies = ask(METHOD.query, wrap(RPC.query, wrap(1, Buffer.from(sql))));
    const batches = inner(check(inner(replies, RPC.result)), RESULT.batch);
    for (const rows of inner(batches, RESULT.strings))
      process.stdout.write(rows.toString().replaceAll("\0", "\n"));
  }
}

main(...process.argv.slice(2));
