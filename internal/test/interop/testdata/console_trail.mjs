// Asks a server what three laptops have shipped. trail_test.go makes their calls.
import assert from 'node:assert/strict';
import {browser, personAt} from './browser.mjs';

const {ACCOUNT, KEY, SERVE} = process.env;
const {page, press, go, sees} = personAt(await browser.newPage());
const table = id => page.locator(`${id} tbody tr`).evaluateAll(rows => rows.map(r => [...r.cells].map(c => c.textContent).join(' ')));

async function whatAgentsDid() {
  await sees('.heading', '10 calls in the last 7 days, 3 denied');
  assert.deepEqual(await table('#agents'), ['claude 9 3', 'cli 1 0']);
  assert.deepEqual(await table('#fired'), ['no-force deny 3', 'careful ask 2']);
  assert.deepEqual(await table('#monitored'), ['watch-curl deny 1']);
  assert.deepEqual(await page.locator('#silent code').allTextContents(), ['added', 'idle']);
  await page.locator('#agents').getByRole('link', {name: 'claude'}).click();
  await page.locator('a[id^="row-"]', {hasText: 'class=injected'}).first().click();
  await sees('.timeline', 'class=injected');
}

async function whoApprovedWhat() {
  await page.goto(`${SERVE}/report`);
  assert.deepEqual((await table('#answers')).sort(), ['A command-line flag yes 1', `The agent's own prompt, for ${ACCOUNT} yes 1`]);
  await page.locator('#answers').getByRole('link', {name: 'own prompt'}).click();
  await sees('a[id^="row-"]', 'npm install');
  assert.equal(await page.locator('a[id^="row-"]').count(), 1);
}

async function whatWasTamperedWith() {
  await go('History', 'Machines');
  await sees('.heading', '1 of 3');
  const badges = await page.locator('.machine').evaluateAll(all => all.map(m => [...m.querySelectorAll('.badge')].map(b => b.textContent)));
  assert.deepEqual(badges, [['not intact'], ['old policy'], []]);
  await page.locator('.machine h2 a').first().click();
  await sees('a[id^="row-"]', 'git push --force'); // the record that was cut
}

try {
  await page.goto(`${SERVE}/report`);
  await page.getByLabel('key').fill(KEY);
  await press('Sign in');
  for (const part of [whatAgentsDid, whoApprovedWhat, whatWasTamperedWith]) await part();
} catch (error) {
  console.error(page.url(), await page.locator('body').innerText());
  throw error;
} finally {
  await browser.close();
}
