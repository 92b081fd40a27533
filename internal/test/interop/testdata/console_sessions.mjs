// The console's sessions, approvals and visitors, when things go wrong. console_test.go starts the servers, and plays the model.
import assert from 'node:assert/strict';
import {execSync} from 'node:child_process';
import fs from 'node:fs';
import {after, test} from 'node:test';
import {browser, personAt} from './browser.mjs';

const {DEV, PLAYGROUND, ADMIN, REPOSITORY} = process.env;
after(() => browser.close());

let people = 0;

// person has a browser to themselves, and an address too, as far as the playground's limits go.
async function person(t, options) {
  const extraHTTPHeaders = {'X-Forwarded-For': `127.0.1.${++people}`};
  const context = await browser.newContext({extraHTTPHeaders, ...options});
  const errors = [];
  context.on('weberror', event => errors.push(event.error().stack));
  t.after(async () => {
    await context.close();
    assert.deepEqual(errors, []);
  });
  return {...personAt(await context.newPage()), context, headers: extraHTTPHeaders};
}

async function visitor(t) {
  const who = await person(t);
  await who.page.goto(PLAYGROUND);
  await who.press('Enter the playground');
  await who.page.waitForURL(`${PLAYGROUND}/sessions`);
  return who;
}

async function signIn({page, press}, id) {
  const {api_key: key} = await api(`${PLAYGROUND}/v1/tenants`, {id});
  await page.goto(PLAYGROUND);
  await page.getByText("I have a tenant's key").click();
  await page.getByLabel("Tenant's key").fill(key);
  await press('Sign in');
  await page.waitForURL(`${PLAYGROUND}/sessions`);
}

async function api(url, body, method = body ? 'POST' : 'GET') {
  const headers = url.startsWith(PLAYGROUND) ? {Authorization: `Bearer ${ADMIN}`} : {};
  const response = await fetch(url, {method, headers, body: JSON.stringify(body)});
  const text = await response.text();
  assert.ok(response.ok, text);
  return text && JSON.parse(text);
}

// session is one under `basisd dev`, which lasts as long as the test.
async function session(t, workspace = REPOSITORY) {
  const {session_id: id, mcp_token: token} = await api(`${DEV}/v1/tenants/dev/sessions`, {workspace});
  const url = `${DEV}/v1/tenants/dev/sessions/${id}`;
  t.after(() => fetch(url, {method: 'DELETE'}));
  const greet = name => fetch(`${url}/tools/greet`, {method: 'POST', body: JSON.stringify({name})});
  return {url, token, greet, page: `${DEV}/sessions/${id}`, sh: script => api(`${url}/tools/execute`, {argv: ['sh', '-ec', script]})};
}

const isLive = page => page.locator('#connection[data-is=live]').waitFor({state: 'attached'});

test('a click lands only on the call that was under it', async t => {
  const {page, sees, press} = await person(t), {url, greet} = await session(t);
  const first = greet('first');
  await page.clock.install();
  await page.goto(`${DEV}/approvals`);
  await sees('.approval', 'first');
  const second = greet('second');
  await sees('.approval', 'second');
  await page.getByRole('button', {name: 'Allow'}).first().hover();
  await page.clock.pauseAt(await page.evaluate(() => Date.now() + 10_000));

  const {approvals} = await api(`${url}/approvals`);
  await api(`${url}/approvals/${approvals[0].id}`, {allow: false});
  await first;
  await page.locator('.approval', {hasText: 'first'}).waitFor({state: 'detached'});
  await page.evaluate(() => addEventListener('click', ({target}) => window.clicked = target.textContent));
  await page.mouse.down();
  await page.mouse.up();
  assert.equal(await page.evaluate(() => window.clicked), 'Allow');

  await page.clock.resume();
  await press('Deny');
  assert.equal((await (await second).json()).outcome, 'denied');
});

test('a deleted session is not reloaded while the browser is on its way to the list', async t => {
  const {page, press} = await person(t), n = await session(t);
  await page.goto(n.page);
  await isLive(page);
  await page.route('**/sessions', route => route.fulfill({status: 204}), {times: 1}); // the page stays, as it would on a slow link
  page.once('dialog', dialog => dialog.accept());
  await Promise.all([page.waitForResponse('**/sessions'), press('Delete')]);
  assert.equal(await page.locator('form[aria-busy]').count(), 1); // which keeps the stream from reloading it
});

test('Changes has the work in build folders, and names what it leaves out', async t => {
  const {page, sees} = await person(t), n = await session(t);
  await n.sh('mkdir dist && touch dist/app.js');
  await page.goto(`${n.page}/changes`);
  await sees('#left-out', '"dist/": git ignores it');
  await sees('main', 'Nothing else has changed');
  await n.sh('mkdir -p build internal/build && echo make > build/ci.sh && echo package > internal/build/v.go');
  await sees('.file summary', 'build/ci.sh');
  await sees('.file summary', 'internal/build/v.go');
});

test('Changes lists every file, with true counts', async t => {
  const {page, sees} = await person(t), n = await session(t);
  await n.sh('head -c 400000 /dev/urandom > a.png; seq 9000 > b.txt; for f in c d e; do echo "in $f" > $f.txt; done');
  await page.goto(`${n.page}/changes`);
  const listed = (await page.locator('.file summary').allInnerTexts()).map(text => text.trim().replace(/\s+/g, ' '));
  assert.deepEqual(listed, ['a.png added, binary', 'b.txt added +9000', 'c.txt added +1', 'd.txt added +1', 'e.txt added +1']);
  await sees('.diff .added', 'in e');
});

test("Changes' command applies the patch, in a repository's subfolder and outside one", async t => {
  const {page} = await person(t), cwd = `${REPOSITORY}/part`, n = await session(t, cwd);
  await n.sh('echo new > a.txt');
  await page.goto(`${n.page}/changes`);
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Download the patch').click()]);
  await download.saveAs(`${cwd}/${download.suggestedFilename()}`);
  for (const before of ['true', 'git init -q ..']) {
    execSync(`${before} && echo old > a.txt && ${await page.locator('#apply').innerText()}`, {cwd});
    assert.equal(fs.readFileSync(`${cwd}/a.txt`, 'utf8'), 'new\n');
  }
});

test('Connect asks before it ends a token, and does not copy an empty one', async t => {
  const {page, press} = await person(t, {permissions: ['clipboard-read', 'clipboard-write']}), n = await session(t);
  const works = async () => (await fetch(`${n.url}/tools`, {headers: {Authorization: `Bearer ${n.token}`}})).ok;
  await page.goto(`${n.page}/connect`);
  await page.evaluate(() => navigator.clipboard.writeText('untouched'));
  await page.locator('form [data-copy]').click();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), 'untouched');

  await Promise.all([page.waitForEvent('dialog').then(dialog => dialog.dismiss()), page.getByLabel('Token').press('Enter')]);
  assert.ok(await works());
  page.once('dialog', dialog => dialog.accept());
  await press('Make a token');
  await page.waitForFunction(() => document.querySelector('[data-value]').value);
  assert.ok(!await works());
});

test('a draft survives another tab, and the sending of the message before it', async t => {
  const {page, go} = await person(t), n = await session(t), message = page.getByLabel('Message');
  await page.goto(n.page);
  await message.fill('half typed');
  await go('Session', 'Changes');
  await go('Session', 'Chat');
  assert.equal(await message.inputValue(), 'half typed');

  const slow = Promise.withResolvers();
  await page.route('**/messages', route => slow.promise.then(() => route.continue()));
  await message.press('Enter');
  await page.keyboard.type('and more');
  slow.resolve();
  await page.locator('#message:not([aria-busy])').waitFor();
  assert.equal(await message.inputValue(), 'and more');
  await page.reload();
  assert.equal(await message.inputValue(), 'and more');
});

test('signing out ends the other windows', async t => {
  const who = await person(t), other = personAt(await who.context.newPage());
  await signIn(who, 'leaver');
  await other.page.goto(`${PLAYGROUND}/calls`);
  await isLive(other.page);
  await who.press('Sign out');
  await other.sees('button', 'Enter the playground');
});

test('a crowded address gets a page that names the limit, and tenants there are not held to it', async t => {
  const who = await visitor(t), {page, sees, press} = who;
  await page.goto('about:blank');
  const [cookie] = await who.context.cookies(), crowd = new AbortController(), streams = [];
  t.after(() => crowd.abort());
  const headers = {...who.headers, Cookie: `${cookie.name}=${cookie.value}`, Accept: 'text/event-stream'};
  while (streams.length < 20) { // the page's own stream may take a moment to end
    const reader = (await fetch(`${PLAYGROUND}/approvals`, {headers, signal: crowd.signal})).body.getReader();
    if (Buffer.from((await reader.read()).value).includes('event: page')) streams.push(reader);
    else await new Promise(resolve => setTimeout(resolve, 250)); // or the tries would use up the requests of a minute
  }
  await page.goto(`${PLAYGROUND}/sessions`);
  await sees('main', 'limit of 20 requests');

  const neighbour = await person(t, {extraHTTPHeaders: who.headers});
  await neighbour.page.goto(PLAYGROUND);
  assert.equal(await neighbour.page.locator('.top').evaluate(top => getComputedStyle(top).position), 'sticky');
  await neighbour.press('Enter the playground');
  await neighbour.sees('[role=alert]', 'limit of 20 requests');
  await signIn(neighbour, 'neighbour');
  await neighbour.press('Sign out');
  await neighbour.sees('button', 'Enter the playground');

  // A page that was let in, but whose stream is not, says so.
  await page.route('**/sessions', async route => {
    const response = await route.fetch({headers: {...await route.request().allHeaders(), 'x-forwarded-for': '127.0.2.1'}});
    await route.fulfill({response});
  }, {times: 1});
  await page.reload();
  await sees('#refused', 'limit of 20 requests');
  page.once('dialog', dialog => dialog.accept());
  await press('Leave');
  await sees('button', 'Enter the playground');
});

test('a visitor can see a denial', async t => {
  const {startSession, go, call, sees} = await visitor(t);
  await sees('#start', 'call read_file on .env');
  await startSession();
  await go('Session', 'Tools');
  await call('read_file', {path: '.env'});
  await sees('.trial', /denied.*no-env/s);
});

test("a visitor is not shown the model's own error", async t => {
  const {page, startSession, say, sees} = await visitor(t);
  await startSession();
  await say('refuse');
  await sees('#log', /log says why.*Send a message to go on/s);
  assert.doesNotMatch(await page.locator('#log').innerText(), /127\.0\.0\.1|swordfish/);
});

test('a visitor at a limit gets advice that a visitor can follow', async t => {
  const {page, startSession, say, sees, go, press} = await visitor(t);
  await startSession();
  await say('spend');
  await sees('#log .badge', 'stopped');
  await sees('#spent', 'Start another session');
  assert.doesNotMatch(await page.locator('main').innerText(), /Send/);

  const limit = most => api(`${PLAYGROUND}/v1/tenants/playground`, {max_sessions: most}, 'PATCH');
  await limit(1);
  t.after(() => limit(100));
  await go('Console', 'Sessions');
  await press('Start');
  await sees('[role=alert]', /playground is full\s+Try again later/);
});

test('an empty or missing page says what is true, and leads on', async t => {
  const who = await person(t, {viewport: {width: 390, height: 700}}), {page, sees, press, go} = who;
  await signIn(who, 'bare');
  await sees('#start', 'a session starts empty');
  assert.doesNotMatch(await page.locator('main').innerText(), /on a demo/);
  await press('Start');
  await page.waitForURL(/sessions\/\w+$/);

  await page.goto(`${PLAYGROUND}/sessions?cursor=1-${page.url().split('/').pop()}`);
  await sees('h2', 'No older sessions');
  await go('Pages', 'Newest');
  await sees('[data-row]', 'Empty workspace');

  for (const typo of ['/sesions', '/calls/none']) {
    assert.equal((await page.goto(PLAYGROUND + typo)).status(), 404);
    await sees('main', /no page at this address.*Back to the console/s);
  }

  await page.route('**/calls', route => route.request().isNavigationRequest() ? route.continue() : route.abort());
  await page.goto(`${PLAYGROUND}/calls`);
  await sees('#connection', 'reconnecting');
  const overlap = await page.evaluate(() => {
    const text = new Range();
    text.selectNodeContents(document.getElementById('connection'));
    const [a, b] = [text, document.querySelector('.top button')].map(each => each.getBoundingClientRect());
    return a.right > b.left && a.top < b.bottom;
  });
  assert.ok(!overlap);
});
