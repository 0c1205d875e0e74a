/** Every `reason` id, with its entry in docs/reasons.md. An id is a public promise: add, but never rename. */
export const REASONS = {
  'secret-version-race':
    'A data source or an ephemeral resource read a secret before the same apply had written its value. The step retries within the approved plan. To end the race, add the `depends_on` that the warning prints.',
  'secret-create-race':
    'A block used a secret before the same apply had created it, usually because it names the secret with a literal. The step retries within the approved plan. To end the race, add the `depends_on` that the warning prints.',
  'secret-version-deadlock':
    'Planning reads a secret whose first value is pending in that same plan, so every plan fails. `apply` without a plan file writes the value first and goes on. `plan` changes nothing: run such an `apply` once, or add the `depends_on` that the message prints.',
  'deadlock-needs-destroy':
    "Writing a secret's first value ahead of the rest would delete or replace something that it depends on, so nothing was written. Add the `depends_on` that the message prints, and review the whole plan.",
  'secret-wrong-region':
    "The secret is in one region, and the block that uses it has a provider for another. No retry can help. Use a provider for the secret's region.",
  'secret-not-found':
    'A secret or its value is missing, and nothing in the plan is shown to write it. Check the name, the account, the region and the version stage, whether the secret has a value, and whether it is scheduled for deletion.',
  'stale-secret-read':
    'The plan writes a new version of a secret that a data source has already read, so whatever uses the data source keeps the old value. Add the `depends_on` that the message prints. `stale-secret-reads: fail` makes this block the run.',
  'retry-exceeds-plan':
    'The plan for a retry held more than the unfinished part of the approved plan, even when narrowed, or left some of it out. The message lists each difference. Make a new plan, review it and apply it.',
  'init-network-fault':
    '`init` could not reach a registry, a module source or the backend. The step retries. If every try fails, check the proxy and the firewall; a mirror or a cache avoids the fault.',
  throttled:
    'A service turned a call of Terraform away because of its rate limit. The step retries within the approved plan. Lower `-parallelism` if it keeps happening.',
  'operation-conflict':
    'Azure was busy with another change to the same resource or its parent. The step retries within the approved plan. Order such changes with `depends_on`.',
  'inconsistent-final-plan':
    'A provider changed its plan for a resource during the apply, and Terraform stopped before touching it. The step plans again, and goes on if the values that were approved still hold.',
  'iam-propagation':
    'AWS could not yet see an IAM identity or policy that this run wrote. The step waits and retries. A `time_sleep` after it avoids the error.',
  'entra-propagation':
    'Azure could not yet see an Entra principal that this run created. The step waits and retries. A `time_sleep` after it avoids the error.',
  'role-assignment-propagation':
    'An Azure role assignment or access policy that this run created was not yet in force. The step waits and retries. A `time_sleep` after it avoids the error.',
  'retry-on-match':
    'An error matched a pattern in `retry-on`, so the step tried again within the approved plan. If it keeps coming back, fix its cause.',
  'saved-plan-stale':
    'The state changed after the plan was saved. Nothing was applied. Make a new plan and review it.',
  'plan-unreadable':
    'The guards could not read the plan, so it was not applied. Apply a plan with the Terraform version, providers and platform that made it, and check that the file arrived whole.',
  'state-not-saved':
    'Terraform changed resources but could not save the state. Another apply would fork the state, so the step never retries. It pushes `errored.tfstate` itself. If that fails too, keep the file private and run the commands that the message prints.',
  'state-locked':
    "Another run held the state lock for longer than `lock-timeout`, or this run could not release its own. The step never breaks another run's lock. Wait for that run, or use `terraform force-unlock` once you know that it has ended.",
  'inconsistent-result':
    'A provider reported a result that contradicts its plan, so an object may exist outside the state. The step never retries this. Find the object, and import or delete it.',
  'credentials-expired':
    'The credentials expired, and a retry would use the same ones. Give the step the identity, so that it keeps the token fresh.',
  'already-exists':
    'Something with that name exists outside this state. The step never retries this. Import it, or choose another name.',
  'access-denied':
    'The identity lacks a permission, and this run created no grant that would explain it. Grant the action that the message names.',
  'secret-scheduled-for-deletion':
    'A deleted Secrets Manager secret keeps its name for 7 to 30 days. Restore and import it, or choose another name.',
  'quota-exceeded': "A cloud's quota is spent. Ask for a higher one, or free some.",
  'variable-missing':
    'A required variable has no value. Give it in `variables`, in a variable file, or as `TF_VAR_<name>`.',
  'init-needed':
    'The backend, the modules or the lock file do not match the configuration. Let the step run `init`, with `-reconfigure` in `init-args` for a changed backend, or commit an updated lock file.',
  'comment-failed':
    'A warning: the pull-request comment could not be written. On GitHub, the job needs `pull-requests: write`. On Azure Repos, the Build Service needs "Contribute to pull requests".',
  'output-too-large':
    "A warning: an output was cut to the host's limit, or left empty if it is sensitive. The JSON report has the whole of every value that is not sensitive.",
  'outputs-not-settled':
    "Every change was applied, but the refresh that updates outputs after a narrowed retry failed, or would have stored other teams' MSK associations. Run the step again.",
  'scram-removal':
    "The plan would remove MSK associations that are not shown to be yours, so other teams' clients would lose access. Paste the blocks that the message prints, or name the secrets in `allow-scram-removal`.",
  'scram-stored-removal':
    'A warning: an update removes MSK associations that only the stored state shows to be yours. Check that none belongs to another team.',
  'scram-exclusive-resource':
    'A warning: the plan creates a resource that owns all the associations of a cluster. On a shared cluster, use `aws_msk_single_scram_secret_association`.',
  'scram-secret-unreachable':
    "MSK could not reach a secret, as happens just after one is created. The step retries until `timeout`. If it lasts, check the secret's KMS key and the policies on both.",
  'scram-secret-unusable':
    'A secret is missing, is scheduled for deletion, has no value, or uses the default KMS key. The message says which.',
  'scram-secret-refused':
    "MSK refused a secret with a message that the step does not know. Check the secret's value, that its user name is unique on the cluster, and the limit of 1,000 users.",
  'scram-access-denied': 'The identity lacks a permission. Allow the action that the message names.',
  'scram-not-confirmed':
    "MSK answered a request, but the cluster's list did not show the change before `timeout`. Run the step again.",
  'msk-cluster-not-ready':
    'The cluster is being created or deleted, or has failed. The step waits until `timeout`, unless `kafka:DescribeClusterV2` shows that waiting is of no use.',
  'msk-cluster-unusable':
    'The cluster does not exist, is serverless, or has SASL/SCRAM turned off. Check the ARN and its security settings.',
  'stack-secret-detached':
    'Key Vault secrets left a stack that deletes. Azure cannot delete those, so the step had them detached, and then soft-deleted them unless `removed-secrets` is `keep`. Nothing needs fixing.',
  'stack-secret-recovered':
    'A secret came back into the template while its name was soft-deleted. The step confirmed that in the vault, recovered the secret, and deployed once more. Its old versions are back too.',
  'stack-secret-soft-deleted':
    "A secret's name is held by a soft-deleted secret, which the step could not confirm or recover. Run the command that the message prints, and deploy again.",
  'secret-still-live':
    'A warning: a secret left the stack, but is still in its vault. The message names the missing role or firewall rule, or why deleting it is unsafe, and the command that finishes the job. A later run will not try again, as the stack has forgotten the secret.',
  'stack-resource-detached':
    'A warning: Azure cannot delete a resource that left the stack, and detached it. It still exists. Remove it by hand if it should go.',
  'stack-deletion-failed':
    'Azure could not delete what left the stack, and not all of it is a Key Vault secret, so the step detached nothing. Fix each listed error, often a lock, and run the step again.',
  'stack-detach-mismatch':
    'The detach pass did not drop exactly the secrets that were pending. The step deleted no secret. Check each resource that the message lists.',
  'stack-deployment-failed':
    'Azure could not deploy the template. The message has the innermost errors and the correlation id. Nothing was detached.',
  'stack-out-of-sync':
    "Azure doubts the stack's list of resources. Check that list, then run once with `bypass-stack-out-of-sync-error`.",
  'stack-overtaken':
    "Another run wrote to the stack during this one, so what the stack shows is no evidence about this run. The step detached and deleted nothing on it. Run one stack's deployments one at a time.",
  'stack-busy':
    'An operation on the stack had not ended by `timeout`, or when the step was cancelled. Azure carries on with it. Run the step again once it has ended.',
  'template-invalid':
    'Bicep could not compile a file, or Azure found the template or its parameters invalid. Nothing was changed.',
  'oidc-token-unavailable':
    'The CI system gave no OIDC token for an identity. On GitHub, add `permissions: id-token: write`. On Azure Pipelines, the job must reference the service connection.',
  'federation-mismatch':
    "The cloud does not trust the job's OIDC token. The message shows its issuer, subject and audience, which the federated credential or the trust policy must match exactly.",
  'token-refresh-unsupported':
    'A warning: the azurerm backend of OpenTofu 1.11.0 to 1.11.2 asks for an OIDC token only once, whatever the step does. Use 1.11.3 or later.',
  'service-busy':
    'A cloud service throttled a call, answered with a server error, or dropped the connection. The step retries until `timeout`.',
  'sign-in-failed': 'The step could not sign in to the cloud. The message names the identity and the cure.',
  'cloud-error':
    "A cloud call failed in a way that the step has no rule for. The message has the service's own words.",
  'terraform-error':
    'Terraform reported an error that no rule knows to be passing. Its own message is at the file and line concerned.',
  'bad-input':
    'An input is missing or wrong. Nothing was changed. The message lists every problem. The CLI exits with 2.',
  'unused-input': 'A warning: an input was set that this run does not use. Remove it from the step.',
  cancelled:
    'The run was cancelled. Terraform got one interrupt and stopped by itself. Run the step again to finish.',
  'unexpected-error': 'A fault of the machine, such as a full disk, or a bug in Apply Guard.',
} as const;

export type Reason = keyof typeof REASONS;
