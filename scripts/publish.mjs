// Uploads a .vsix to the Visual Studio Marketplace: node scripts/publish.mjs --vsix <file>
// tfx takes its token only as an argument, so that is added here, where no other process can read it.
process.argv.splice(
  2,
  0,
  'extension',
  'publish',
  '--no-prompt',
  '--token',
  process.env.MARKETPLACE_TOKEN ?? '',
);
await import('tfx-cli/_build/tfx-cli.js');
