name: All modules

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  id-token: write
  pull-requests: write

jobs:
  module:
    runs-on: ubuntu-latest
    strategy:
      # One module's failure must not cancel another's apply.
      fail-fast: false
      matrix:
        module: [network, database, app]
    concurrency: ${{ matrix.module }}-${{ github.ref }}
    steps:
      - uses: actions/checkout@v5
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: 1.15.5
      - uses: OWNER/apply-guard@v1
        with:
          command: ${{ github.event_name == 'push' && 'apply' || 'plan' }}
          working-directory: modules/${{ matrix.module }}
          backend-config: key=${{ matrix.module }}.tfstate
          comment: true
          azure-client-id: ${{ github.event_name == 'push' && vars.DEPLOY_CLIENT_ID || vars.PREVIEW_CLIENT_ID }}
          azure-tenant-id: ${{ vars.AZURE_TENANT_ID }}
          azure-subscription-id: ${{ vars.AZURE_SUBSCRIPTION_ID }}
