export const CLOUDS = {
  public: {
    name: 'AzureCloud',
    login: 'https://login.microsoftonline.com',
    management: 'https://management.azure.com',
    vaultSuffix: 'vault.azure.net',
    audience: 'api://AzureADTokenExchange',
  },
  usgovernment: {
    name: 'AzureUSGovernment',
    login: 'https://login.microsoftonline.us',
    management: 'https://management.usgovcloudapi.net',
    vaultSuffix: 'vault.usgovcloudapi.net',
    audience: 'api://AzureADTokenExchangeUSGov',
  },
  china: {
    name: 'AzureChinaCloud',
    login: 'https://login.chinacloudapi.cn',
    management: 'https://management.chinacloudapi.cn',
    vaultSuffix: 'vault.azure.cn',
    audience: 'api://AzureADTokenExchangeChina',
  },
};

/** Terraform's name for a cloud. */
export type CloudId = keyof typeof CLOUDS;
export type Cloud = (typeof CLOUDS)[CloudId];

export const CLOUD_IDS = Object.keys(CLOUDS) as CloudId[];

/** Takes Terraform's names and Azure's own. */
export function cloudNamed(text: string): CloudId | undefined {
  return CLOUD_IDS.find((id) => [id, CLOUDS[id].name.toLowerCase()].includes(text.toLowerCase()));
}
