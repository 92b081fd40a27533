// Searches a busy log. trail_test.go writes it, and starts the server.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import {browser, personAt} from './browser.mjs';

const {DEV, LOG, MARKUP} = process.env;
const {page, press, go, sees} = personAt(await browser.newPage());
const rows = () => page.locator('a[id^="row-"]').evaluateAll(links => links.map(a => a.id.slice(4)));

async function filter(fields) {
  await page.goto(`${DEV}/calls`);
  await page.getByText('More filters').click();
  for (const [label, value] of Object.entries(fields)) {
    const field = page.getByRole('search').getByLabel(label, {exact: true});
    await (label === 'Outcome' ? field.selectOption(value) : field.fill(value));
  }
  await press('Filter');
  await page.waitForURL(/\?/);
  await page.getByRole('link', {name: 'Clear'}).waitFor();
}

async function theChartHasTrueTotals() {
  await page.goto(`${DEV}/calls`);
  await sees('figcaption', '3004 calls 206 denied and 1 withheld, in the last hour');
  await filter({Tool: 'read_file'});
  await sees('figcaption', '2950 calls 206 denied');
  await filter({Agent: 'claude'});
  await sees('figcaption', /^1 call 0 denied/);
}

async function eachSearchFindsItsCalls() {
  const commit = '0a1b2c3d4e5f60718293';
  for (const [fields, wanted] of [
    [{Agent: 'claude'}, commit], [{Outcome: 'withheld'}, 'hidden'], [{Tool: 'bash'}, commit], [{Search: 'bash'}, commit],
    [{Search: commit}, commit], [{Search: '9f8e7d6c'}, commit], [{Session: '9f8e7d6c-5b4a'}, commit], [{Search: 'commit git'}, commit],
    [{Search: '-m "fix'}, commit], [{Rule: 'leak'}, 'hidden'], [{Search: 'staging'}, 'rewritten'],
  ]) {
    await filter(fields);
    assert.deepEqual(await rows(), [wanted], JSON.stringify(fields));
  }
  await sees('#row-rewritten', /staging\s+rewritten/);
}

async function olderIsNeverEmpty() {
  await filter({Tool: 'fifty'});
  assert.equal((await rows()).length, 50);
  assert.equal(await page.getByRole('link', {name: 'Older'}).count(), 0);
  await filter({Outcome: 'denied'});
  const first = await rows();
  await go('Pages', 'Older');
  assert.equal(new Set([...first, ...await rows()]).size, 100);
}

async function textStaysText() {
  await filter({Agent: MARKUP});
  await page.locator('#row-marked').click();
  await sees('.timeline', 'class=injected');
  await go('History', 'Report');
  await sees('.heading', '1 call ');
  for (const part of ['#agents', '#answers', '#fired', '#silent']) await sees(part, 'src=x');
  await page.locator('#fired').getByRole('link', {name: MARKUP}).click();
  await sees('#row-marked', 'src=x');
}

async function aNewerRecordIsExplained() {
  await page.goto(`${DEV}/calls`);
  fs.appendFileSync(LOG, '{"v":2,"id":"later"}\n');
  await sees('.notice', 'A newer basisd wrote 1 record');
  assert.equal((await page.reload()).status(), 200);
  assert.equal((await rows()).length, 50);
}

try {
  for (const part of [theChartHasTrueTotals, eachSearchFindsItsCalls, olderIsNeverEmpty, textStaysText, aNewerRecordIsExplained]) await part();
} catch (error) {
  console.error(page.url(), await page.locator('body').innerText());
  throw error;
} finally {
  await browser.close();
}
