// Uploads a timeline to a running TT-NN Visualizer, steps into it, and prints what the page says.
//   node open_npe.cjs <origin> <timeline> <screenshot.png>
// Needs chromium on PATH (or CHROMIUM) and playwright-core in a folder on NODE_PATH.
const { execSync } = require('node:child_process');
const { chromium } = require('playwright-core');

const [origin, timeline, screenshot] = process.argv.slice(2);

async function main() {
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? execSync('command -v chromium').toString().trim(),
    args: ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
      '--disable-component-update', '--disable-sync', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
  try {
    const page = await browser.newPage({ viewport: { width: 1600, height: 1100 } });
    // The version check would make the Visualizer's server call out to a registry.
    await page.route((url) => url.origin !== origin || url.pathname.includes('latest-version'), (route) => route.abort());
    const errors = [];
    page.on('pageerror', (error) => errors.push(String(error)));
    await page.goto(`${origin}/npe`);
    await page.locator('input[type=file]').first().setInputFiles(timeline);
    const chart = page.locator('.npe canvas').first();
    try {
      await chart.waitFor({ timeout: 30_000 });
      const { width, height } = await chart.boundingBox();
      await chart.click({ position: { x: width * 0.4, y: height / 2 } });
      await page.getByText('Show all active transfers').click();
      await page.waitForTimeout(1500);
    } finally {
      await page.screenshot({ path: screenshot });
    }
    console.log(JSON.stringify({ errors, text: await page.locator('body').innerText() }));
  } finally {
    await browser.close();
  }
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
