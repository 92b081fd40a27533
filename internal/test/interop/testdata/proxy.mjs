// Uses the console through a TLS proxy, with what only a live event stream can show. proxy_test.go starts the servers.
import assert from 'node:assert/strict';
import {once} from 'node:events';
import net from 'node:net';
import puppeteer from 'puppeteer-core'; // Playwright drives only its own build of Firefox

const {BROWSER, PUBLIC, KEY} = process.env;

// Firefox sends its own requests, which are for other machines, to this dead end.
const nowhere = net.createServer(socket => socket.destroy()).listen(0, '127.0.0.1').unref();
await once(nowhere, 'listening');
const extraPrefsFirefox = {'network.proxy.type': 1, 'network.proxy.failover_direct': false, 'network.proxy.allow_bypass': false};
for (const kind of ['http', 'ssl']) {
  extraPrefsFirefox[`network.proxy.${kind}`] = '127.0.0.1';
  extraPrefsFirefox[`network.proxy.${kind}_port`] = nowhere.address().port;
}

const browser = await puppeteer.launch({
  executablePath: BROWSER,
  acceptInsecureCerts: true,
  ...BROWSER.includes('firefox')
    ? {browser: 'firefox', extraPrefsFirefox}
    : {args: ['--disable-gpu', '--disable-quic', '--disable-component-update', ...process.getuid() === 0 ? ['--no-sandbox'] : []]},
});
const page = await browser.newPage();
page.setDefaultTimeout(60_000); // only there to end a test that has failed
const errors = [];
page.on('pageerror', error => errors.push(error.stack));

const holding = (selector, text) => `${selector}::-p-text(${JSON.stringify(text)})`;
const press = name => page.locator(holding('button', name)).click();
const leaving = act => Promise.all([page.waitForNavigation(), act()]);
const go = (bar, name) => leaving(() => page.locator(holding(`nav[aria-label=${bar}] a`, name)).click());
const sees = (selector, text) => page.waitForFunction(
  (all, part) => [...document.querySelectorAll(all)].some(e => e.textContent.includes(part)), {}, selector, text);

async function type(selector, text) {
  await page.locator(selector).click();
  await page.keyboard.type(text);
  await page.keyboard.press('Enter');
}

// api sends a request as a program would, through the same proxy, and leaves its answer in window.answer.
const api = (path, body) => page.evaluate(([url, key, text]) => {
  const headers = {Authorization: `Bearer ${key}`};
  window.answer = fetch(url, text ? {method: 'POST', headers, body: text} : {headers});
}, [path, KEY, body && JSON.stringify(body)]);

try {
  await page.goto(PUBLIC);
  await leaving(() => type('input[type=password]', KEY));
  assert.equal(page.url(), `${PUBLIC}/sessions`);
  assert.deepEqual((await browser.cookies()).map(cookie => cookie.secure && cookie.httpOnly), [true]);
  await page.locator('input[value*=notes-api]').click();
  await leaving(() => press('Start'));
  const address = page.url(), session = `/v1/tenants/acme${new URL(address).pathname}`;

  // The model never ends its reply, so a proxy that held the streams back would show none of it.
  await go('Session', 'Chat');
  await type('textarea', 'think');
  await sees('.answer', 'pondering');
  await api(`${session}/stream`);
  await page.evaluate(async () => {
    const events = (await window.answer).body.pipeThrough(new TextDecoderStream()).getReader();
    for (let text = ''; !text.includes('run_started');) {
      const {value, done} = await events.read();
      if (done) throw new Error(`the stream ended with ${text}`);
      text += value;
    }
    await events.cancel();
  });
  await press('Cancel');
  await sees('#log .badge', 'cancelled');

  await go('Console', 'Approvals');
  await api(`${session}/tools/write_file`, {path: 'go.mod', content: 'module example.com/notes-api\n\ngo 1.26\n'});
  await sees('.approval', 'go 1.26');
  await page.focus(holding('button', 'Allow')); // a button that has just appeared ignores clicks
  await page.keyboard.press('Enter');
  assert.equal(await page.evaluate(async () => (await (await window.answer).json()).outcome), 'ok');
  await api(`${session}/tools/write_file`, {path: 'large', content: 'x'.repeat(2 << 20)}); // over nginx's own limit
  assert.equal(await page.evaluate(async () => (await window.answer).status), 200);
  await api('/metrics');
  assert.equal(await page.evaluate(async () => (await window.answer).status), 404);
  await go('Console', 'Calls');
  await sees('.rows a', 'go.mod');

  await page.goto(address);
  await go('Session', 'Changes');
  await sees('.diff .added', 'go 1.26');
  await go('Session', 'Connect');
  assert.ok((await page.$$eval('input', all => all.map(input => input.value))).includes(`${PUBLIC}${session}/mcp`));
  await leaving(() => press('Sign out'));
  await sees('h1', 'Sign in');
  assert.deepEqual(errors, []);
} catch (error) {
  console.error(page.url(), errors, await page.$eval('body', body => body.innerText));
  throw error;
} finally {
  await browser.close();
}
