// An app chooses its links' addresses, so only these kinds are ever followed.

export const isSafe = (address) => /^(https?:\/\/|mailto:)/i.test(address ?? "");

export function openInNewTab(address) {
  if (isSafe(address)) open(address, "_blank", "noopener,noreferrer");
}
