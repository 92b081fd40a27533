// Tries tools from their forms, and reads the calls' timelines. console_tools_test.go starts the server.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import {browser, personAt} from './browser.mjs';

const {DEV, GLOBAL_HOOKS, MARKUP, REPOSITORY} = process.env;
const {page, press, go, sees, call} = personAt(await browser.newPage());
const errors = [];
page.on('pageerror', error => errors.push(error.stack));

const field = name => page.locator(`[name$=":${name}"]`);
const texts = selector => page.locator(selector).allTextContents();
const runs = () => fs.readFileSync(`${REPOSITORY}/runs`, 'utf8').trim().split('\n').map(line => JSON.parse(line));

function save(file, change) {
  const path = `${REPOSITORY}/.basis/${file}`;
  fs.writeFileSync(`${REPOSITORY}/saving`, change(fs.readFileSync(path, 'utf8')));
  fs.renameSync(`${REPOSITORY}/saving`, path);
}

async function openCall(tool) {
  await page.goto(`${DEV}/calls?tool=${tool}`);
  await page.locator('a[id^="row-"]').first().click();
  await page.locator('.timeline').waitFor();
}

async function aFormSendsWhatItShows() {
  await page.goto(`${DEV}/tools?tool=deploy`);
  assert.deepEqual(await texts('#try option:checked'), ['true (default)', '"us" (default)']);
  assert.equal(await field('copies').inputValue(), '2');
  assert.equal(await field('hidden').inputValue(), '"a\\u200bb"');
  await press('Call');
  await sees('.trial .badge', 'ok');
  assert.deepEqual(runs(), [{dry_run: true, region: 'us', copies: 2, note: '\nfirst', hidden: 'a\u200bb'}]);
}

// The page's clock moves only when this moves it, so a slow machine cannot put time between two presses.
async function enterCallsOnce() {
  let now = Date.now();
  const wait = ms => page.clock.setFixedTime(now += ms);
  await wait(0);
  await page.goto(`${DEV}/tools?tool=deploy`);
  await page.evaluate(() => addEventListener('submit', () => window.submitted = (window.submitted ?? 0) + 1));
  let wanted = 0;
  async function sent(more) {
    await page.locator('#try:not([aria-busy])').waitFor();
    assert.equal(await page.evaluate(() => window.submitted), wanted += more);
  }

  await field('target').fill('pressed');
  for (const [key, more] of [['Enter', 1], ['Enter', 0], ['Control+Enter', 0]]) await page.keyboard.press(key).then(() => sent(more));
  await wait(5000);
  await page.keyboard.press('Enter').then(() => sent(1)); // this one is meant

  for (const target of ['held', 'held on the button']) {
    await field('target').fill(target);
    if (target !== 'held') await page.locator('#try button').focus();
    for (const more of [1, 0, 0]) await page.keyboard.down('Enter').then(() => sent(more)).then(() => wait(5000));
    await page.keyboard.up('Enter');
  }
  await field('target').fill('button');
  for (const [key, more] of [['Enter', 1], ['Enter', 0], ['Space', 0]]) await page.locator('#try button').press(key).then(() => sent(more));

  await page.locator('.trial [data-is="ok"]').nth(wanted).waitFor();
  assert.deepEqual(runs().slice(1).map(run => run.target).sort(), ['button', 'held', 'held on the button', 'pressed', 'pressed']);
}

async function aRewriteIsADiffOfValues() {
  const body = Array.from({length: 60}, (_, i) => i === 39 ? `a draft ${MARKUP}` : `line ${i + 1}`).join('\n');
  const others = '"a": 1, "b": true, "c": null, "d": [1], "e": {"y": 1, "x": 2}, "f": "f", "price": 1.50, "title": "caf\\u00e9 \\/"';
  await page.goto(`${DEV}/tools?tool=publish`);
  await page.getByText('Write the whole input as JSON').click();
  await page.locator('[name=input]').fill(`{${others}, "body": ${JSON.stringify(body)}}`);
  await press('Call');
  await sees('.trial .output', 'a final');
  await openCall('publish');
  await sees('.ending', /publish\s+ran\s+ok/);
  assert.deepEqual(await texts('.step .diff :is(.hunk, .removed, .added) td:last-child'),
    ['body, from line 37', `a draft ${MARKUP}`, `a final ${MARKUP}`]);
  assert.deepEqual(await texts('.defaults .diff td:last-child'), ['retries: 3']);
  await sees('.final header', 'The input that ran');
  assert.deepEqual((await texts('.final dt')).sort(), ['a', 'b', 'body', 'c', 'd', 'e', 'f', 'price', 'retries', 'title']);
  assert.ok((await texts('.final dd')).includes(body.replace('draft', 'final')));
}

async function onlyWhatStartedRan() {
  save('tools.yaml', text => `${text}  untrusted: {description: Nobody agreed to it., command: [echo]}\n`);
  for (const [tool, ending] of [
    ['untrusted', /^\s*It did not run.*trust/s], ['missing', /^\s*It did not run.*no-such-program/s], ['failing', /failing\s+ran\s+error/],
  ]) {
    await page.goto(`${DEV}/tools`);
    await call(tool, {});
    await sees('.trial .badge', 'error');
    await openCall(tool);
    assert.match(await page.locator('.ending').textContent(), ending);
  }
  await page.goto(`${DEV}/tools`);
  await call('slow', {});
  await sees('.trial .badge', 'running');
  await openCall('slow');
  assert.equal((await page.locator('.ending').textContent()).trim(), 'slow is running');
  await page.goto(`${DEV}/tools?tool=slow`);
  await press('Cancel');
  await sees('.trial .badge', 'interrupted');
}

async function backShowsItsOwnSearch() {
  const box = page.locator('[type=search]');
  await page.goto(`${DEV}/calls`);
  for (const words of ['deploy', 'publish']) {
    await box.fill(words);
    await box.press('Enter');
    await page.waitForURL(new RegExp(`q=${words}`));
  }
  for (const words of ['deploy', '']) {
    await page.goBack();
    await sees('#connection', 'live'); // by now the browser has put back whatever it would
    assert.equal(await box.inputValue(), words);
  }
  // Playwright turns off the cache that keeps whole pages, so this is how one comes out of it.
  await box.fill('stale');
  await page.evaluate(() => dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true})));
  assert.equal(await box.inputValue(), '');
}

async function anEditKeepsTheForm() {
  await page.goto(`${DEV}/tools`); // which shows the first tool
  await sees('#about h2', 'deploy');
  await field('dry_run').selectOption('false');
  await field('note').fill('');
  await field('target').fill('half typed');
  await page.keyboard.press('ArrowLeft');
  save('tools.yaml', text => text.replace('default: 2}', 'default: 5}\n        added: {type: string}')
    .replace('      type: object\n', '$&      required: [target]\n') + '  ahead: {description: Come first., command: [echo]}\n');
  await field('added').waitFor();
  await page.keyboard.type('!');
  const values = () => Promise.all(['target', 'dry_run', 'note', 'copies'].map(name => field(name).inputValue()));
  assert.deepEqual(await values(), ['half type!d', 'false', '', '5']);

  await page.getByText('Write the whole input as JSON').click();
  await page.locator('[name=input]').fill('{"half');
  save('tools.yaml', text => text.replace('  deploy:', '  renamed:'));
  await sees('main', 'There is no tool deploy');
  save('tools.yaml', text => text.replace('  renamed:', '  deploy:'));
  await page.locator('[name=input]').waitFor();
  assert.equal(await page.locator('[name=input]').inputValue(), '{"half');
  assert.deepEqual(await values(), ['half type!d', 'false', '', '5']);
}

async function anEmptiedFileIsNamed() {
  await go('Console', 'Tools');
  save('hooks.yaml', () => '');
  await sees('#warnings', '.basis/hooks.yaml is missing or empty, so its last good hooks still apply');
  const before = fs.readFileSync(GLOBAL_HOOKS);
  fs.writeFileSync(GLOBAL_HOOKS, '');
  await sees('#errors li code', GLOBAL_HOOKS);
  fs.writeFileSync(GLOBAL_HOOKS, before);
  await page.locator('#errors').waitFor({state: 'detached'});
}

try {
  for (const part of [
    aFormSendsWhatItShows, enterCallsOnce, aRewriteIsADiffOfValues, onlyWhatStartedRan, backShowsItsOwnSearch, anEditKeepsTheForm,
    anEmptiedFileIsNamed,
  ]) await part();
  assert.deepEqual(errors, []);
} catch (error) {
  console.error(page.url(), errors, await page.locator('body').innerText());
  throw error;
} finally {
  await browser.close();
}
