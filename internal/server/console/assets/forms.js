// Sends forms without leaving the page, and adds the keyboard's shortcuts.
'use strict';

// tell shows how a form is getting on. It only ever sets text.
function tell(form, text, kind) {
  form.querySelector(':scope > .told')?.remove();
  if (!text) return;
  const note = Object.assign(document.createElement('p'), {className: `told lines ${kind}`, textContent: text});
  note.role = kind === 'bad' ? 'alert' : 'status';
  form.append(note);
}

async function* replies(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let held = '', part; !(part = await reader.read()).done;) {
    const lines = (held + part.value).split('\n');
    held = lines.pop();
    yield* lines.map(line => JSON.parse(line));
  }
}

const sentence = text => text.charAt(0).toUpperCase() + text.slice(1);

// A draft outlives its page, for as long as the browser's tab is open and signed in.
const draftKey = field => `draft ${field.form.getAttribute('action')}`;

function keepDraft(field) {
  if (field.value) sessionStorage.setItem(draftKey(field), field.value);
  else sessionStorage.removeItem(draftKey(field));
}

// dropSent leaves whatever was typed while the message was on its way.
function dropSent(field, sent) {
  if (field.value.startsWith(sent)) field.setRangeText('', 0, sent.length);
  keepDraft(field);
}

for (const field of document.querySelectorAll('[data-draft]')) field.value = sessionStorage.getItem(draftKey(field)) ?? field.value;
addEventListener('input', ({target}) => target.matches('[data-draft]') && keepDraft(target));

// A stream that is open does not see the cookie change, so the window that changes it tells the others.
const windows = new BroadcastChannel('key');
windows.addEventListener('message', () => {
  sessionStorage.clear();
  location.reload();
});

// A tool's form keeps its input, and is free again before a finger has left the key.
// So for a moment a key does not send the same input again.
let lastSent;
const contentOf = form => `${form.getAttribute('action')} ${new URLSearchParams(new FormData(form))}`;
const justSent = form => lastSent?.content === contentOf(form) && Math.abs(Date.now() - lastSent.at) < 2000;

// post reports whether the page is about to be left.
async function post(form, submitter) {
  const body = new URLSearchParams(new FormData(form, submitter));
  for (const hidden of form.querySelectorAll('details:not([open]) [name]')) body.delete(hidden.name); // only what is seen is sent
  const draft = form.querySelector('[data-draft]'), sent = draft?.value;
  const response = await fetch(form.getAttribute('action'), {method: 'POST', body, headers: {'Basisd-Console': '1'}});
  let done = false; // a proxy may answer in the server's place, or cut its answer short
  for await (const reply of response.headers.get('Content-Type')?.includes('json') ? replies(response) : []) {
    if (reply.error) return tell(form, `${sentence(reply.error.message)}\n${sentence(reply.error.hint)}`, 'bad');
    if (!response.ok) break;
    done = !reply.progress;
    tell(form, reply.progress, 'muted');
    if (reply.newKey) {
      sessionStorage.clear();
      windows.postMessage('changed');
    }
    if (reply.go) location.assign(reply.go);
    if (reply.reload) location.reload();
    if (reply.value) form.querySelector('[data-value]').value = reply.value;
    if (reply.go || reply.reload) return true;
    if (draft) dropSent(draft, sent);
  }
  if (!done) tell(form, `The server did not confirm this (status ${response.status}).\nLook at what happened before you try again.`, 'bad');
}

addEventListener('submit', async event => {
  const form = event.target;
  if (form.method !== 'post') return;
  event.preventDefault();
  if (form.ariaBusy || form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  form.ariaBusy = 'true';
  const sent = lastSent = 'once' in form.dataset ? {content: contentOf(form), at: Date.now()} : undefined;
  tell(form, form.dataset.busy, 'muted');
  try {
    if (await post(form, event.submitter)) return; // it stays busy, or the stream's end could reload the page in the next one's place
  } catch {
    tell(form, 'The server did not answer.\nLook at what happened before you try again.', 'bad');
  }
  if (sent) sent.at = Date.now();
  form.ariaBusy = null;
});

addEventListener('pageshow', ({persisted}) => persisted && document.querySelector('form[aria-busy]') && location.reload());

// Back must show the filters of the page that it leads to, and not those that were typed to leave it.
addEventListener('submit', ({target}) => target.method === 'get' && target.setAttribute('autocomplete', 'off'));
addEventListener('pageshow', ({persisted}) => [...document.forms].forEach(form => persisted && form.method === 'get' && form.reset()));

// A refusal was of what the form held before.
addEventListener('input', ({target}) => target.form?.querySelector(':scope > .told.bad')?.remove());

// The second click of two could land on the next approval, which has moved up. A key's click has no count.
addEventListener('click', event => {
  const {detail, target} = event;
  if (target.matches('form button') && (detail > 1 || !detail && justSent(target.form))) event.preventDefault();
});

addEventListener('click', async ({target}) => {
  if (!target.matches('[data-copy]')) return;
  const field = target.previousElementSibling;
  if (!field.value) return;
  field.select(); // which is all that a page served over plain HTTP can do
  const copied = await navigator.clipboard?.writeText(field.value).then(() => true, () => false);
  target.textContent = copied ? 'Copied' : 'Selected';
  setTimeout(() => target.textContent = 'Copy', 1500);
});

addEventListener('keydown', event => {
  const {key, target} = event;
  const modified = event.ctrlKey || event.metaKey;
  if (key === 'Enter' && event.repeat && target.matches('form button')) {
    event.preventDefault();
  } else if (target.matches('input, textarea, select')) {
    if (key === 'Enter' && !event.isComposing && (modified || 'enter' in target.dataset && !event.shiftKey)) {
      event.preventDefault();
      if (target.form && !event.repeat && !justSent(target.form)) target.form.requestSubmit();
    }
  } else if (modified || event.altKey) {
    return;
  } else if (key === '/' && document.querySelector('[type=search]')) {
    event.preventDefault();
    document.querySelector('[type=search]').focus();
  } else if (key === 'j' || key === 'k') {
    const rows = [...document.querySelectorAll('[data-row]')];
    const at = rows.includes(target) ? rows.indexOf(target) : rows.findIndex(row => row.ariaCurrent);
    rows[Math.max(at + (key === 'j' ? 1 : -1), 0)]?.focus();
  } else if (key === 'Escape') {
    document.querySelector('[data-close]')?.click();
  }
});

const onward = document.querySelector('[data-follow]');
if (onward) location.replace(onward.href);
