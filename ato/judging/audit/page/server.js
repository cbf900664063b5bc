"use strict";
// Calls to the server, and the drafts. A draft stays in this browser until the server has it.

const NOT_RUNNING = "ato audit is not running. Start it again with the same command, and go on in this tab";
const token = new URLSearchParams(location.search).get("token");
// Kept for this tab alone, so that the next person at this browser is asked.
const whoami = {
  get: () => sessionStorage.getItem(`auditor ${token}`),
  set: (name) => sessionStorage.setItem(`auditor ${token}`, name),
};

// `onReturn` runs when the server answers again after a call that it did not answer.
const connection = { lost: false, onReturn: () => {} };

async function call(path, query = {}, body = undefined) {
  const named = whoami.get() === null ? {} : { auditor: whoami.get() };
  const options = body === undefined ? {} : { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}?${new URLSearchParams({ ...named, ...query, token })}`, options).catch(() => {
    connection.lost = true;
    throw new Error(NOT_RUNNING);
  });
  if (connection.lost) {
    connection.lost = false;
    connection.onReturn();
  }
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response.json();
}

// Writes go one after another, so that an older draft never overtakes a newer one, or a save.
let writing = Promise.resolve();

function inTurn(write) {
  const result = writing.then(write);
  writing = result.catch(() => {});
  return result;
}

const drafts = {
  key: (pseudonym) => `draft ${token} ${whoami.get().toLowerCase()} ${pseudonym}`,

  // Undefined if the server has the latest, and null for a draft that was discarded.
  unsent(pseudonym) {
    const text = localStorage.getItem(this.key(pseudonym));
    return text === null ? undefined : JSON.parse(text);
  },

  keep(pseudonym, form) {
    const [key, auditor] = [this.key(pseudonym), whoami.get()];
    localStorage.setItem(key, JSON.stringify(form));
    return inTurn(async () => {
      const text = localStorage.getItem(key);
      if (text === null) return;
      await call(`packets/${pseudonym}/draft`, { auditor }, JSON.parse(text));
      if (localStorage.getItem(key) === text) localStorage.removeItem(key);
    }).catch(() => {});
  },

  /** Hands the server what it missed, and marks the queue's packets that have a draft. */
  resend(queue) {
    for (const item of queue) {
      const unsent = this.unsent(item.pseudonym);
      if (unsent === undefined) continue;
      item.draft = unsent !== null;
      this.keep(item.pseudonym, unsent);
    }
  },

  save(pseudonym, form) {
    const [key, auditor] = [this.key(pseudonym), whoami.get()];
    return inTurn(async () => {
      await call(`packets/${pseudonym}/audit`, { auditor }, form);
      localStorage.removeItem(key);
    });
  },
};
