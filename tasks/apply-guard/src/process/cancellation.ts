const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGBREAK'] as const;

/**
 * The first signal of any kind cancels the run. Later ones are swallowed: hosts follow SIGINT with SIGTERM,
 * and the step must live on to report what Terraform did.
 */
export function listenForCancel(onCancel: () => void): AbortSignal {
  const controller = new AbortController();
  controller.signal.addEventListener('abort', onCancel);
  for (const signal of STOP_SIGNALS) process.on(signal, () => controller.abort());
  return controller.signal;
}
