// Uses the console as a person would. console_test.go starts the servers, and plays the model.
import assert from 'node:assert/strict';
import {once} from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import {browser, personAt} from './browser.mjs';

const {DEV, SERVE, KEY, MARKUP, REPOSITORY} = process.env;

// The browser reaches `basisd dev` through this, so that its connections can be cut.
const sockets = new Set();
const relay = net.createServer(near => {
  const far = net.connect(new URL(DEV).port, '127.0.0.1');
  for (const [from, to] of [[near, far], [far, near]]) from.on('error', () => {}).on('close', () => to.destroy()).pipe(to);
  sockets.add(near);
}).listen(0, '127.0.0.1');
await once(relay, 'listening');

const {page, press, go, sees, call, startSession, say} = personAt(await browser.newPage());
const errors = [];
page.on('console', message => message.type() === 'error' && !message.text().includes('status of 502') && errors.push(message.text()));
page.on('pageerror', error => errors.push(error.stack));

async function repository() {
  await page.goto(`http://127.0.0.1:${relay.address().port}`);
  await sees('#about', '<img src=x class=injected>');
  await call('greet', {name: MARKUP});
  await sees('#waiting', '1');
  await go('Console', 'Approvals');
  await sees('.approval .effects', JSON.stringify(MARKUP));
  await page.route('**/approvals/*', route => route.fulfill({status: 502, body: ''}), {times: 1}); // as a proxy might
  await press('Deny');
  await sees('.approval [role=alert]', 'status 502');
  await press('Allow');
  await sees('main', 'Nothing is waiting');
  await go('Console', 'Tools');
  await sees('.trial .output', `hello ${MARKUP}`);

  await page.locator('[name$=":name"]').fill('half typed');
  fs.appendFileSync(`${REPOSITORY}/.basis/tools.yaml`, '  wave: {description: Wave., command: [echo]}\n');
  await sees('[data-row]', /wave\s+blocked/); // nobody has trusted it
  fs.appendFileSync(`${REPOSITORY}/.basis/tools.yaml`, '  broken: {description: Break., comand: [echo]}\n');
  await sees('#errors', '.basis/tools.yaml:8');
  assert.equal(await page.locator('[name$=":name"]').inputValue(), 'half typed');

  await go('Console', 'Calls');
  await sees('.rows .tool', MARKUP);
  for (const key of ['j', 'j', 'Enter']) await page.keyboard.press(key);
  await sees('.call h2', MARKUP);
  await page.keyboard.press('Escape');
  await page.locator('.call').waitFor({state: 'detached'});
}

async function session() {
  await go('Console', 'Sessions');
  const address = await startSession();
  await go('Session', 'Tools');
  await call('write_file', {path: MARKUP, content: `${MARKUP}\n`});
  await sees('.trial .badge', 'ok');
  await call('execute', {argv: '["git", "push"]'});
  await sees('.trial', /denied.*no-push/s);
  await call('write_file', {path: 'go.mod', content: 'module example.com/notes-api\n\ngo 1.26\n'});
  await sees('#waiting', '1');
  await go('Console', 'Approvals');
  await sees('.approval', /module-file asks.*go 1\.26/s);
  await press('Allow');
  await sees('main', 'Nothing is waiting');

  await go('Console', 'Calls');
  await sees('.rows a', /ok.*write_file.*go\.mod/s);
  await page.locator('.rows a', {hasText: 'denied'}).click();
  await sees('.timeline', /no-push\s+deny.*Leave the change in the working folder.*It did not run/s);

  await page.goto(address);
  await go('Session', 'Changes');
  await sees('.diff .removed', 'go 1.22');
  await sees('.diff .added', 'go 1.26');
  await sees('.file summary', MARKUP);
  await sees('.diff .added', MARKUP);
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Download the patch').click()]);
  assert.match(fs.readFileSync(await download.path(), 'utf8'), /^\+go 1\.26$/m);
  await go('Session', 'Connect');
  assert.match(await page.getByLabel('MCP URL').inputValue(), /\/v1\/tenants\/dev\/sessions\/\w+\/mcp$/);
}

async function chat() {
  await go('Session', 'Chat');
  await page.evaluate(() => new MutationObserver(() => window.sawVoid ||= log.textContent.includes('void')).observe(log, {childList: true, subtree: true}));
  await say('work');
  await sees('.heading .badge', 'ok');
  await sees('.answer', `Done: ${MARKUP}`);
  await sees('.subagent .answer', 'Helped.');
  assert.ok(await page.evaluate(() => window.sawVoid), 'the failed reply was streamed');
  await page.locator('.use summary', {hasText: 'read_file'}).click();
  await sees('.use .output', MARKUP);

  await say('stall');
  await sees('.answer', 'pondering');
  await press('Cancel');
  await sees('#log .badge', 'cancelled');
  assert.deepEqual(errors, []);

  // A browser has only six connections to a host, so a hidden tab must give its own up.
  const streamWhen = hidden => page.evaluate(hidden => {
    Object.defineProperty(document, 'hidden', {value: hidden, configurable: true});
    document.dispatchEvent(new Event('visibilitychange'));
    return stream.readyState === EventSource.CLOSED ? 'closed' : 'open';
  }, hidden);
  assert.deepEqual([await streamWhen(true), await streamWhen(false)], ['closed', 'open']);
  await page.waitForFunction(() => stream.readyState === EventSource.OPEN);

  // What is said while the connection is down must be shown, once.
  sockets.forEach(socket => socket.destroy());
  const sent = await fetch(`${DEV}/v1/tenants/dev${new URL(page.url()).pathname}/messages`, {method: 'POST', body: '{"text": "more"}'});
  assert.equal(sent.status, 202);
  await sees('.answer:not([id])', 'Again.');
  const said = await page.locator('.said, .answer').allTextContents();
  assert.deepEqual(said.map(text => text.replace(/^pondering.*/, '…')), ['work', 'Working.', 'Helped.', `Done: ${MARKUP}`, 'stall', '…', 'more', 'Again.']);
}

async function signedIn() {
  await page.goto(SERVE);
  assert.deepEqual(errors.splice(0).filter(error => !error.includes('net::ERR_')), []); // those are of the cut
  await page.getByLabel("Tenant's key").fill(KEY);
  await press('Sign in');
  await page.waitForURL(`${SERVE}/sessions`);
  await sees('main', 'No sessions yet');
  assert.equal(await page.evaluate(() => document.cookie + localStorage.length + sessionStorage.length), '00');
  await startSession();
  await sees('main', 'no model');
  await go('Console', 'Calls');
  await sees('main', 'No calls yet');
  await press('Sign out');
  await sees('h1', 'Sign in');
  assert.deepEqual(errors, []);
}

try {
  for (const part of [repository, session, chat, signedIn]) await part();
} catch (error) {
  console.error(page.url(), errors, await page.locator('body').innerText());
  throw error;
} finally {
  await browser.close();
  sockets.forEach(socket => socket.destroy());
  relay.close();
}
