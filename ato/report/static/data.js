// The pairs and their lists, unpacked when they are first needed.

const chunkNodes = document.querySelectorAll("[data-chunk]");
const chunkFolder = document.getElementById("data").dataset.folder;
const delivered = new Map();
let catalogue = null;
let openChunk = { number: -1, lines: null };

// A chunk in a file beside the page is a script that calls this.
window.atoChunk = (name, content) => delivered.set(name, content);

const chunkAddress = (name) => `./${encodeURIComponent(chunkFolder)}/${encodeURIComponent(name)}.js`;
const chunkPolicy = window.trustedTypes?.createPolicy("chunks", { createScriptURL: chunkAddress });

async function unpack(content) {
  const binary = atob(content);
  const bytes = new Uint8Array(binary.length).map((_, position) => binary.charCodeAt(position));
  const stream = new ReadableStream({
    start(controller) {
      controller.enqueue(bytes);
      controller.close();
    },
  });
  const text = await new Response(stream.pipeThrough(new DecompressionStream("deflate"))).text();
  return text.split("\n").slice(0, -1);
}

async function records(id) {
  return (await unpack(document.getElementById(id).textContent)).map((line) => JSON.parse(line));
}

function loadCatalogue() {
  catalogue ??= Promise.all([records("entries"), records("lists")]).then(([entries, lists]) => ({
    entries,
    // A URL cannot hold a lone surrogate, so ids are compared as a URL spells them.
    byId: new Map(entries.map((entry) => [new URLSearchParams({ id: entry.id }).get("id"), entry])),
    lists: new Map(lists.map((list) => [list.key, list])),
  }));
  return catalogue;
}

async function loadList(key) {
  const { entries, lists } = await loadCatalogue();
  const list = lists.get(key);
  let position = 0;
  return list && { key, words: list.words, entries: list.steps.map((step) => entries[(position += step)]) };
}

function loadFile(name) {
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.onload = script.onerror = () => {
      script.remove();
      if (delivered.has(name)) resolve(delivered.get(name));
      else reject(new Error(`This pair is in ${chunkFolder}/${name}.js, which must lie beside the page.`));
      delivered.delete(name);
    };
    script.src = chunkPolicy ? chunkPolicy.createScriptURL(name) : chunkAddress(name);
    document.head.append(script);
  });
}

async function loadPair(id) {
  const entry = (await loadCatalogue()).byId.get(id);
  if (!entry) throw new Error(`This report has no pair “${id}”.`);
  const [number, line] = entry.place;
  if (openChunk.number !== number) {
    const node = chunkNodes[number];
    openChunk = { number, lines: await unpack(node.textContent || (await loadFile(node.dataset.chunk))) };
  }
  return JSON.parse(openChunk.lines[line]);
}
