trigger: [main]

pool:
  vmImage: ubuntu-latest

variables:
  ${{ if eq(variables['Build.SourceBranch'], 'refs/heads/main') }}:
    command: apply
    connection: prod
  ${{ else }}:
    command: plan
    connection: prod-reader

strategy:
  matrix:
    network: { module: network }
    database: { module: database }
    app: { module: app }

steps:
  - task: TerraformInstaller@1
    inputs:
      terraformVersion: 1.15.5
  - task: ApplyGuard@1
    inputs:
      command: $(command)
      workingDirectory: modules/$(module)
      backendConfig: key=$(module).tfstate
      comment: true
      azureServiceConnection: ${{ variables.connection }}
