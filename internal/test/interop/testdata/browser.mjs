// What the console's browser tests share: Chromium, and the things that a person does on a page.
import assert from 'node:assert/strict';
import {chromium} from 'playwright-core';

export const browser = await chromium.launch({executablePath: process.env.CHROMIUM, args: ['--disable-gpu', '--disable-quic']});

export function personAt(page) {
  page.setDefaultTimeout(60_000); // only there to end a test that has failed
  const press = name => page.getByRole('button', {name, exact: true}).click();

  async function go(bar, name) {
    const link = page.getByRole('navigation', {name: bar, exact: true}).getByRole('link', {name});
    const to = await link.evaluate(a => a.href);
    await link.click();
    await page.waitForURL(to);
  }

  async function sees(selector, text) {
    await page.locator(selector, {hasText: text}).first().waitFor();
    assert.equal(await page.locator('.injected').count(), 0, `markup got into ${page.url()}`);
  }

  async function call(tool, fields) {
    await go('Tools', tool);
    for (const [name, value] of Object.entries(fields)) await page.locator(`[name$=":${name}"]`).fill(value);
    await press('Call');
  }

  async function startSession() {
    await page.getByLabel('notes-api').check();
    await press('Start');
    await page.waitForURL(/sessions\/\w+$/);
    return page.url();
  }

  async function say(text) {
    await page.getByLabel('Message').fill(text);
    await page.keyboard.press('Enter');
  }

  return {page, press, go, sees, call, startSession, say};
}
