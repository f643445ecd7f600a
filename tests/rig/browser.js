// node browser.js PAGE STEP...: opens a page in headless Chromium and uses it with a real mouse and
// keyboard. It talks to the browser through pipes, so nothing listens. A step is one argument:
//
//   width PIXELS | dark | no-scripts   settings, which come before the other steps
//   hover SHARE SELECTOR               points at that share of the element's width
//   drag FROM TO SELECTOR              drags from one share to another
//   click SELECTOR | double-click SELECTOR | escape
//   shot FILE                          a picture of the window
//   NAME = EXPRESSION                  evaluated in the page
//
// It prints one JSON object of the expressions' values. It fails if the page throws, breaks its own
// policy or asks for anything but itself.
// @ts-check
'use strict';
const {spawn} = require('node:child_process');
const fs = require('node:fs');
const {pathToFileURL} = require('node:url');

const [page, ...steps] = process.argv.slice(2);
const url = pathToFileURL(page).href;
const profile = fs.mkdtempSync(`${process.cwd()}/browser-`);
const options = ['--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
  '--disable-component-update', '--disable-sync', '--remote-debugging-pipe', `--user-data-dir=${profile}`];
if (process.getuid?.() === 0) options.push('--no-sandbox');
const browser = spawn(process.env.CHROMIUM ?? 'chromium', options, {stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']});
const requests = /** @type {import('node:stream').Writable} */ (browser.stdio[3]);
const replies = /** @type {import('node:stream').Readable} */ (browser.stdio[4]);

/** Those who wait for a reply, by its id, or for an event, by its name. @type {Map<number | string, (message: any) => void>} */
const waiting = new Map();
/** @type {string[]} */
const faults = [];
/** @type {Record<string, unknown>} */
const results = {};
/** @type {string | undefined} */
let sessionId;
let lastId = 0;
let unread = '';

replies.setEncoding('utf8').on('data', text => {
  const messages = (unread + text).split('\0');
  unread = messages.pop() ?? '';
  for (const message of messages.map(each => JSON.parse(each))) {
    const {method, params} = message;
    if (method === 'Runtime.exceptionThrown') faults.push(JSON.stringify(params.exceptionDetails));
    if (method === 'Log.entryAdded' && params.entry.level === 'error') faults.push(params.entry.text);
    if (method === 'Network.requestWillBeSent' && params.request.url !== url) faults.push(`loads ${params.request.url}`);
    waiting.get(message.id ?? method)?.(message);
  }
});

/** @type {(method: string, params?: object) => Promise<any>} */
function send(method, params = {}) {
  const id = ++lastId;
  requests.write(`${JSON.stringify({id, method, params, sessionId})}\0`);
  return new Promise((resolve, reject) =>
    waiting.set(id, ({result, error}) => (error ? reject(new Error(`${method}: ${error.message}`)) : resolve(result))));
}

/** @type {(expression: string) => Promise<any>} */
async function evaluate(expression) {
  const helpers = `const $ = s => document.querySelector(s), $$ = s => [...document.querySelectorAll(s)];`;
  const reply = await send('Runtime.evaluate', {expression: `{${helpers} (${expression})}`, returnByValue: true});
  if (reply.exceptionDetails) throw new Error(`${expression}: ${reply.result.description}`);
  return reply.result.value ?? null;
}

/** Waits until what has changed, such as the scrolling, is drawn. @type {() => Promise<any>} */
const settle = () => send('Page.captureScreenshot', {clip: {x: 0, y: 0, width: 1, height: 1, scale: 1}});

/** Scrolls to the element. @type {(words: string[]) => Promise<(share: string) => {x: number, y: number}>} */
async function placesIn(words) {
  const element = `$(${JSON.stringify(words.join(' '))})`;
  await evaluate(`${element}.scrollIntoView({block: 'center'})`);
  await settle();
  const box = await evaluate(`${element}.getBoundingClientRect().toJSON()`);
  return share => ({x: box.x + Number(share) * box.width, y: box.y + box.height / 2});
}

/** @type {(type: string, place: object, clickCount?: number) => Promise<any>} */
const button = (type, place, clickCount = 1) =>
  send('Input.dispatchMouseEvent', {type, ...place, button: 'left', clickCount});

/** @type {(words: string[], clicks: number) => Promise<void>} */
async function click(words, clicks) {
  const place = (await placesIn(words))('0.5');
  for (let count = 1; count <= clicks; count++) {
    await button('mousePressed', place, count);
    await button('mouseReleased', place, count);
  }
  await settle();
}

/** @type {Record<string, (words: string[]) => Promise<unknown>>} */
const settings = {
  width: ([pixels]) =>
    send('Emulation.setDeviceMetricsOverride', {width: Number(pixels), height: 1000, deviceScaleFactor: 1, mobile: false}),
  dark: () => send('Emulation.setEmulatedMedia', {features: [{name: 'prefers-color-scheme', value: 'dark'}]}),
  'no-scripts': () => send('Emulation.setScriptExecutionDisabled', {value: true}),
};

/** @type {Record<string, (words: string[]) => Promise<unknown>>} */
const actions = {
  hover: async ([share, ...words]) =>
    send('Input.dispatchMouseEvent', {type: 'mouseMoved', ...(await placesIn(words))(share)}),
  async drag([from, to, ...words]) {
    const at = await placesIn(words);
    await button('mousePressed', at(from));
    await button('mouseMoved', at(to));
    await button('mouseReleased', at(to));
  },
  click: words => click(words, 1),
  'double-click': words => click(words, 2),
  escape: () => send('Input.dispatchKeyEvent', {type: 'keyDown', key: 'Escape', windowsVirtualKeyCode: 27}),
  shot: async ([file]) => fs.writeFileSync(file, (await send('Page.captureScreenshot')).data, 'base64'),
};

async function run() {
  const {targetId} = await send('Target.createTarget', {url: 'about:blank'});
  ({sessionId} = await send('Target.attachToTarget', {targetId, flatten: true}));
  for (const domain of ['Page', 'Runtime', 'Log', 'Network']) await send(`${domain}.enable`);
  const parsed = ['width 1280', ...steps].map(step => step.split(' '));
  for (const [name, ...words] of parsed) await settings[name]?.(words);
  const loaded = new Promise(resolve => waiting.set('Page.loadEventFired', resolve));
  await send('Page.navigate', {url});
  await loaded;
  for (const [name, ...words] of parsed) {
    if (words[0] === '=') results[name] = await evaluate(words.slice(1).join(' '));
    else if (!(name in settings)) await actions[name](words);
  }
  if (faults.length > 0) throw new Error(faults.join('\n'));
  console.log(JSON.stringify(results));
  process.exitCode = 0;
}

process.exitCode = 1;
browser.on('close', () => fs.rmSync(profile, {recursive: true, force: true, maxRetries: 5}));
// Chromium leaves when its pipe is closed.
run().catch(error => console.error(error.message)).finally(() => requests.end());
