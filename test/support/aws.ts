import { onTestFinished } from 'vitest';
import { FakeMsk } from '../fakes/msk.ts';
import { FakeSecretsManager } from '../fakes/secrets-manager.ts';
import { Project } from './project.ts';
import { TERRAFORM } from './tools.ts';

export const REQUIRE_AWS = `
  terraform {
    required_providers {
      aws = { source = "registry.terraform.io/hashicorp/aws" }
    }
  }`;

/** Provider 4 ignores AWS_ENDPOINT_URL, so the endpoint is also set here. */
export function awsProvider(url, settings = 'region = "us-east-1"') {
  return `
    provider "aws" {
      ${settings}
      skip_credentials_validation = true
      skip_requesting_account_id  = true
      skip_metadata_api_check     = true
      endpoints { secretsmanager = "${url}" }
    }`;
}

export function awsProject(url, files, { stack = TERRAFORM, env = {} } = {}) {
  const providers = REQUIRE_AWS + awsProvider(url);
  return new Project(
    { 'providers.tf': providers, ...files },
    { stack, env: { AWS_ENDPOINT_URL: url, ...env } },
  );
}

export async function secretsManager() {
  const cloud = await FakeSecretsManager.start();
  onTestFinished(() => cloud.close());
  return cloud;
}

export async function msk(...associated) {
  const cluster = await FakeMsk.start();
  onTestFinished(() => cluster.close());
  cluster.associated = new Set(associated);
  return cluster;
}

export const secret = (name, body = '') => `
  resource "aws_secretsmanager_secret" "${name}" {
    name = "${name}"
    ${body}
  }`;

export const version = (
  name,
  { id = `aws_secretsmanager_secret.${name}.id`, value = `"value-of-${name}"`, body = '' } = {},
) => `
  resource "aws_secretsmanager_secret_version" "${name}" {
    secret_id     = ${id}
    secret_string = ${value}
    ${body}
  }`;

export const reader = (
  name,
  { id = `aws_secretsmanager_secret.${name}.id`, kind = 'data', body = '' } = {},
) => `
  ${kind} "aws_secretsmanager_secret_version" "${name}" {
    secret_id = ${id}
    ${body}
  }`;

/** Writes the value that a reader got to `<name>.txt`. */
export const consumer = (name, kind = 'data') => `
  resource "terraform_data" "${name}_consumer" {
    ${kind === 'data' ? `triggers_replace = data.aws_secretsmanager_secret_version.${name}.version_id` : ''}
    provisioner "local-exec" {
      command     = "echo $VALUE >> ${name}.txt"
      environment = { VALUE = ${kind}.aws_secretsmanager_secret_version.${name}.secret_string }
    }
  }`;

export const race = (name) => secret(name) + version(name) + reader(name) + consumer(name);
