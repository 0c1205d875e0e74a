/** A resource that appends its name to runs.log each time that it is created. */
export function counted(name, body = '') {
  return `
    resource "terraform_data" "${name}" {
      ${body}
      provisioner "local-exec" { command = "echo ${name} >> runs.log" }
    }`;
}

/** A resource that fails with "hiccup" the first `times` times, after running `meanwhile`, and is left tainted. */
export function flaky(name, { body = '', meanwhile = 'true', times = 1 } = {}) {
  const failing = `echo x >> ${name}.tries; if [ $(wc -l < ${name}.tries) -le ${times} ]; then ${meanwhile}; echo hic''cup; exit 1; fi`;
  return `
    resource "terraform_data" "${name}" {
      ${body}
      provisioner "local-exec" { command = ${JSON.stringify(`${failing}; echo ${name} >> runs.log`)} }
    }`;
}

export const ALWAYS = 'triggers_replace = timestamp()';
export const RETRY = ['--retry-on', 'hiccup'];

/** Pastes a finding's `depends_on` into the block that it names, as a user would. */
export function pasteFix(source, { fix }) {
  const [header, , dependsOn] = fix.code.split('\n');
  if (!source.includes(header)) throw new Error(`No block starts with: ${header}`);
  return source.replace(header, `${header}\n${dependsOn}`);
}
