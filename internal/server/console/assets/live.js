// Keeps a page up to date from one stream. All the HTML is the server's, which has escaped it.
'use strict';

const app = document.getElementById('app');
const log = document.getElementById('log');
const title = document.title;
const sources = new WeakMap(); // each element as the server sent it, before anyone typed in it or opened it

function parse(html) {
  const template = document.createElement('template');
  template.innerHTML = html;
  return template.content;
}

function remember(element) {
  if ('live' in element.dataset) [...element.children].forEach(remember);
  else sources.set(element, element.outerHTML);
}

function localise(element) {
  for (const time of element.querySelectorAll('time')) {
    const at = new Date(time.dateTime);
    const day = at.toDateString() === new Date().toDateString() ? {second: '2-digit'} : {month: 'short', day: 'numeric'};
    time.textContent = at.toLocaleString([], {...day, hour: '2-digit', minute: '2-digit', hourCycle: 'h23'});
    time.title = at.toLocaleString();
  }
}

function adopt(element) {
  remember(element);
  localise(element);
  return element;
}

const keyOf = element => element.id || `${element.tagName}.${element.classList[0]}`;

// sync makes parent's children like those of next, and leaves alone each one that the server has not changed.
function sync(parent, next) {
  const had = Map.groupBy(parent.children, keyOf);
  const wanted = [...next.children].map(fresh => {
    const old = had.get(keyOf(fresh))?.shift();
    if (old && 'live' in old.dataset && 'live' in fresh.dataset) {
      old.className = fresh.className;
      sync(old, fresh);
      return old;
    }
    return old && sources.get(old) === fresh.outerHTML ? old : adopt(fresh);
  });
  [...parent.children].filter(child => !wanted.includes(child)).forEach(child => child.remove());
  wanted.forEach((child, i) => parent.children[i] === child || parent.insertBefore(child, parent.children[i] ?? null));
}

// A form with data-keep is made afresh when its tool's schema changes. What was typed in it goes into the new one.
const typed = new Map();
const fieldKey = field => `${field.form.getAttribute('action')} ${field.name.replace(/^\w+:/, ':')}`; // whatever its type becomes
let kept = document.querySelector('form[data-keep]');

addEventListener('input', ({target}) => {
  if (!target.form?.matches('[data-keep]')) return;
  typed.set(fieldKey(target), target.value);
  const own = new URL(target.form.getAttribute('action'), location);
  if (own.search === location.search) return;
  history.replaceState(null, '', own); // an address that names no tool shows the first, which an edit may make another
  connect();
});

function refill(focused) {
  const form = document.querySelector('form[data-keep]'), old = kept;
  if (!form || form === old) return;
  kept = form;
  if (form.getAttribute('action') !== old?.getAttribute('action')) return;
  const folds = old.querySelectorAll('details');
  form.querySelectorAll('details').forEach((fold, i) => fold.open = folds[i]?.open);
  for (const field of form.querySelectorAll('[name]')) {
    field.value = typed.get(fieldKey(field)) ?? field.value;
    if (focused.form !== old || fieldKey(focused) !== fieldKey(field)) continue;
    field.focus({preventScroll: true});
    field.setSelectionRange?.(focused.selectionStart, focused.selectionEnd);
  }
}

function showPage(html) {
  const focused = document.activeElement;
  const newest = () => document.querySelector('#try + *');
  const before = newest();
  sync(app, parse(html));
  if (!focused.isConnected) (document.getElementById(focused.id) ?? document.getElementById('main')).focus({preventScroll: true});
  refill(focused);
  if (newest() !== before) newest()?.scrollIntoView({block: 'nearest'});
  const waiting = document.getElementById('waiting')?.textContent;
  document.title = waiting ? `(${waiting}) ${title}` : title;
}

function showStep(html) {
  for (const part of Array.from(parse(html).children)) {
    const {into, drop} = part.dataset;
    const namesake = part.id && document.getElementById(part.id);
    if (drop) document.getElementById(drop)?.remove();
    else if (!into) namesake?.replaceWith(part);
    else if (!namesake) (document.getElementById(into) ?? log).append(part);
  }
}

// A conversation stays scrolled to its end, until the reader scrolls up.
const root = document.documentElement;
let pinned = Boolean(log);
const keepPinned = () => pinned && scrollTo(0, root.scrollHeight);
if (log) {
  let last = 0;
  addEventListener('scroll', () => {
    pinned = scrollY + innerHeight >= root.scrollHeight - 40 || pinned && scrollY >= last;
    last = scrollY;
  });
  new ResizeObserver(keepPinned).observe(app);
}

const answers = () => [...document.querySelectorAll('.approval button')];
const topOf = element => Math.round(element.getBoundingClientRect().top);
const holds = new WeakMap();

// steadily changes the page. An approval's button that has just appeared or moved then takes no
// click for a moment: that click was aimed at whatever was there before, such as another call's Allow.
function steadily(change) {
  const before = new Map(answers().map(button => [button, topOf(button)]));
  change();
  if (answers().length) keepPinned(); // now, so that they are measured where they will be seen
  for (const button of answers().filter(each => before.get(each) !== topOf(each))) {
    button.ariaDisabled = 'true';
    clearTimeout(holds.get(button));
    holds.set(button, setTimeout(() => button.ariaDisabled = null, 1000));
  }
}

// A key has no such trouble, since the focus stays with its own call.
addEventListener('click', event => event.detail && event.target.ariaDisabled && event.preventDefault());

let stream, timer, after = 0, failures = 0;

function indicate(state) {
  const light = document.getElementById('connection');
  if (light.dataset.is !== state) light.textContent = light.dataset.is = state;
  if (state === 'live') document.getElementById('refused')?.remove();
}

// showRefusal says why the page has stopped following the server.
function showRefusal(text) {
  document.getElementById('refused')?.remove();
  const textContent = `This page is not up to date. ${text}`;
  app.before(Object.assign(document.createElement('p'), {id: 'refused', className: 'notice warn', role: 'alert', textContent}));
}

// connect starts afresh from the last step that was shown. A hidden tab holds no connection, since a browser allows a host only six.
function connect() {
  stream?.close();
  clearTimeout(timer);
  if (document.hidden) return;
  const address = new URL(location);
  if (log) address.searchParams.set('after', after);
  stream = new EventSource(address);
  const on = (name, show) => stream.addEventListener(name, event => {
    failures = 0;
    clearTimeout(timer);
    timer = setTimeout(connect, 40_000); // two heartbeats have been missed
    steadily(() => {
      indicate('live');
      show(JSON.parse(event.data), event.lastEventId);
    });
  });
  on('page', showPage);
  on('step', (html, id) => {
    showStep(html);
    after = id;
  });
  on('beat', () => {});
  on('gone', () => {
    stream.close();
    if (!document.querySelector('form[aria-busy]')) location.reload(); // else that form is about to lead elsewhere
  });
  stream.addEventListener('refused', event => steadily(() => showRefusal(JSON.parse(event.data))));
  stream.onerror = () => {
    stream.close();
    indicate('reconnecting');
    clearTimeout(timer);
    timer = setTimeout(connect, Math.min(500 * 2 ** failures++, 10_000));
  };
}

// A link with data-stay changes only the query, so the stream can bring its page, and the reader keeps their place.
addEventListener('click', event => {
  const link = event.target.closest('a[data-stay]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, '', link.href);
  connect();
});

[...app.children].forEach(adopt);
addEventListener('popstate', connect);
addEventListener('pageshow', connect);
addEventListener('pagehide', () => stream?.close());
document.addEventListener('visibilitychange', connect);
