export default {
  outputDir: "../../target/page/results",
  fullyParallel: true,
  workers: 2,
  reporter: "list",
  // These only end a test that has failed.
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: {
    viewport: { width: 1440, height: 900 },
    launchOptions: {
      executablePath: process.env.CHROMIUM,
      args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"],
    },
  },
};
