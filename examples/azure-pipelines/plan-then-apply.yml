trigger: [main]

pool:
  vmImage: ubuntu-latest

stages:
  - stage: plan
    jobs:
      - job: plan
        steps:
          - task: TerraformInstaller@1
            inputs:
              terraformVersion: 1.15.5
          - task: ApplyGuard@1
            name: guard
            inputs:
              command: plan
              workingDirectory: infra
              planFile: tfplan
              comment: true
              azureServiceConnection: prod-reader
          # A plan holds secrets in clear, and whoever can view the run can download an artifact.
          - publish: infra/tfplan
            artifact: tfplan
            condition: and(succeeded(), ne(variables['Build.Reason'], 'PullRequest'))

  - stage: apply
    condition: and(succeeded(), eq(variables['Build.SourceBranch'], 'refs/heads/main'), eq(dependencies.plan.outputs['plan.guard.changes'], 'true'))
    jobs:
      - deployment: apply
        # Give this environment an approval check.
        environment: production
        strategy:
          runOnce:
            deploy:
              steps:
                - checkout: self
                - task: TerraformInstaller@1
                  inputs:
                    terraformVersion: 1.15.5
                - task: ApplyGuard@1
                  inputs:
                    command: apply
                    workingDirectory: infra
                    planFile: $(Pipeline.Workspace)/tfplan/tfplan
                    azureServiceConnection: prod
