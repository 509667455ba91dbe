// Click "Open in Perfetto" on the server's page, with a stand-in for the UI that speaks its
// handshake, and print how many bytes the stand-in was handed.
//   node hand_over_check.cjs <url> <screenshot.png>
// Needs chromium on PATH (or CHROMIUM) and playwright-core in a folder on NODE_PATH.
const { execSync } = require('node:child_process');
const { chromium } = require('playwright-core');

const [url, screenshot] = process.argv.slice(2);
const STAND_IN = `<script>addEventListener('message', ({ data, source, origin }) => {
  if (data === 'PING') source.postMessage('PONG', origin);
  else window.handed = data.perfetto.buffer.byteLength;
});</script>`;

(async () => {
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? execSync('command -v chromium').toString().trim(),
    args: ['--disable-gpu', '--disable-background-networking',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost'],
  });
  try {
    const context = await browser.newContext({ viewport: { width: 1000, height: 500 } });
    await context.route('https://ui.perfetto.dev/**', (route) => route.fulfill({ contentType: 'text/html', body: STAND_IN }));
    const page = await context.newPage();
    const errors = [];
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    await page.goto(url);
    const [ui] = await Promise.all([context.waitForEvent('page'), page.click('button')]);
    const bytes = await (await ui.waitForFunction(() => window.handed)).jsonValue();
    await page.screenshot({ path: screenshot });
    console.log(JSON.stringify({ bytes, errors }));
  } finally {
    await browser.close();
  }
})();
